button.undo: ↩️ Undo

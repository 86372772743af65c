learning:
  max_rules: 40

# A tag such as v0.2.0 publishes a tarball and an image for each processor.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal
          rustup default "$version"
      - name: Test
        run: cargo test --locked
      - name: Build the tarball
        run: scripts/release
      - name: Check that the tag names this version
        run: test "$(dist/examen --version)" = "examen ${GITHUB_REF_NAME#v}"
      - name: Build the image
        run: |
          docker build --build-arg EXAMEN_BINARY=prebuilt --tag examen .
          docker run --rm examen --version
          name=examen-image-${GITHUB_REF_NAME#v}-$(uname -m).tar.gz
          cd dist
          docker save examen | gzip >"$name"
          sha256sum "$name" >"$name.sha256"
        shell: bash
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.runner }}
          path: dist/examen-*
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          path: dist
          merge-multiple: true
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes "CHANGELOG.md in the tarball says how to upgrade."

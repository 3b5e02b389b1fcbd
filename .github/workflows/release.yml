name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: rustup target add "$TARGET" && pip install maturin
      - run: maturin build --locked --release --target "$TARGET" --manifest-path explorer/Cargo.toml --out dist
      - name: Pack the command by itself too
        run: |
          mkdir "jostle-$TARGET"
          cp LICENSE "target/$TARGET/release/jostle${{ runner.os == 'Windows' && '.exe' || '' }}" "jostle-$TARGET"
          tar -czf "dist/jostle-$TARGET.tar.gz" "jostle-$TARGET"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist

  release:
    needs: build
    if: github.ref_type == 'tag'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}

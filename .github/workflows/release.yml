# Makes a draft release of a version's tag. docs/install.md has the steps around it.
name: release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          # The latest patch release. go.mod names only the oldest that works.
          go-version: "1.26"
          check-latest: true
          cache: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: go test -timeout 30m ./...
      - run: .ci/check-release --all
      - run: .ci/release
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
          if-no-files-found: error

  # Only this job can write, and it runs none of the project's code.
  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - name: Draft the release, with its section of the changelog
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          version=${GITHUB_REF_NAME#v}
          tar -xzOf "dist/wakebook_${version}_linux_amd64.tar.gz" wakebook/CHANGELOG.md |
            awk -v heading="## $version" '/^## / { inside = ($0 == heading); next } inside' >notes.md
          gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --title "wakebook $version" --notes-file notes.md

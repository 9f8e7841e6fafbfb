# Publishes the version in CMakeLists.txt, from the commit that this is started on.
name: Release
on: workflow_dispatch
permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates curl git make
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: make dist
      - uses: actions/upload-artifact@v6
        with:
          name: dist
          path: dist
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v7
        with:
          name: dist
          path: dist
      - name: Verify the files
        working-directory: dist
        run: sha256sum --check SHA256SUMS
      - name: Tag a commit that pins the programs, and publish the files
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tag=v$(sed -n 's/^project(importgate VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
          python3 scripts/pin_release.py dist/SHA256SUMS \
            "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$tag" >release.json
          git add release.json
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" \
            commit --message "Release $tag"
          git tag "$tag"
          git push origin "$tag"
          gh release create "$tag" --verify-tag --generate-notes dist/*

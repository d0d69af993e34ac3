# Run by .ci/release, which sets the environment and makes the files in .tools/release-files.
version: 2
project_name: wakebook

snapshot:
  version_template: "{{ .Env.RELEASE_VERSION }}"

builds:
  - &program
    id: first
    targets: [linux_amd64, windows_amd64]
    main: ./cmd/wakebook
    ldflags: [-s -w]
    mod_timestamp: "{{ .Env.SOURCE_DATE_EPOCH }}"
  - <<: *program
    id: rest
    targets: [linux_arm64, darwin_amd64, darwin_arm64, windows_arm64]
    skip: '{{ isEnvSet "WAKEBOOK_RELEASE_TWO_TARGETS" }}' # for .ci/check-release

archives:
  - formats: [tar.gz]
    format_overrides:
      - { goos: windows, formats: [zip] }
    # Hooks name the program by its path. With no version in it, they still find one unpacked over the last.
    wrap_in_directory: wakebook
    builds_info: { owner: root, group: root, mode: 0755, mtime: "{{ .Env.RELEASE_TIME }}" }
    files:
      - { src: README.md, info: &text { owner: root, group: root, mode: 0644, mtime: "{{ .Env.RELEASE_TIME }}" } }
      - { src: CHANGELOG.md, info: *text }
      - { src: LICENSE, info: *text }
      - { src: docs/**, info: *text }
      - { src: .tools/release-files/THIRD_PARTY_NOTICES.txt, strip_parent: true, info: *text }
      - { src: cmd/wakebook/completions/wakebook.*, dst: completions, strip_parent: true, info: *text }

nfpms:
  - formats: [deb]
    file_name_template: "wakebook_{{ .Version }}_{{ .Arch }}"
    maintainer: The wakebook authors
    section: devel
    license: MIT
    description: |-
      record, guard and undo what coding agents do in a workspace
      wakebook keeps a tamper-evident journal of an agent's calls, stops the harmful
      ones, and restores files that git cannot.
    mtime: "{{ .Env.RELEASE_TIME }}"
    contents:
      - { src: LICENSE, dst: /usr/share/doc/wakebook/copyright, file_info: &plain { mode: 0644, mtime: "{{ .Env.RELEASE_TIME }}" } }
      - { src: README.md, dst: /usr/share/doc/wakebook/README.md, file_info: *plain }
      - { src: CHANGELOG.md, dst: /usr/share/doc/wakebook/CHANGELOG.md, file_info: *plain }
      - { src: docs, dst: /usr/share/doc/wakebook/docs, file_info: *plain }
      - { src: .tools/release-files/THIRD_PARTY_NOTICES.txt, dst: /usr/share/doc/wakebook/THIRD_PARTY_NOTICES.txt, file_info: *plain }
      - { src: cmd/wakebook/completions/wakebook.bash, dst: /usr/share/bash-completion/completions/wakebook, file_info: *plain }
      - { src: cmd/wakebook/completions/wakebook.zsh, dst: /usr/share/zsh/vendor-completions/_wakebook, file_info: *plain }
      - { src: cmd/wakebook/completions/wakebook.fish, dst: /usr/share/fish/vendor_completions.d/wakebook.fish, file_info: *plain }

checksum:
  name_template: SHA256SUMS
  extra_files:
    - glob: .tools/release-files/*.tgz
    - glob: .tools/release-files/*.cdx.json

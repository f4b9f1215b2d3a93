# What `make dist` builds. Paths start at the top of the checkout.
version: 2
project_name: driftless

snapshot:
  version_template: '{{ trimprefix .Env.VERSION "v" }}'

builds:
  - main: ./cmd/driftless
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -tags=disable_grpc_modules]
    ldflags: ["-s -w -X main.release={{ .Env.VERSION }}"]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]

archives:
  - files:
      - README.md
      - CHANGELOG.md
      - docs
      - { src: bin/completions/*, dst: completions, strip_parent: true }
      - { src: deploy/systemd/*, dst: systemd, strip_parent: true }

nfpms:
  - formats: [deb, rpm]
    description: Keeps infrastructure equal to what git says, with OpenTofu or Terraform
    maintainer: The driftless authors
    section: admin
    dependencies: [ca-certificates, git, systemd]
    overrides:
      deb: { recommends: [openssh-client] }
      rpm: { recommends: [openssh-clients] }
    scripts:
      postinstall: deploy/packages/postinstall.sh
      preremove: deploy/packages/preremove.sh
    contents:
      - { src: deploy/systemd/driftless.service, dst: /usr/lib/systemd/system/driftless.service, file_info: { mode: 0644 } }
      - { src: deploy/systemd/sysusers.conf, dst: /usr/lib/sysusers.d/driftless.conf, file_info: { mode: 0644 } }
      - { dst: /etc/driftless, type: dir, file_info: { mode: 0750 } }
      - { dst: /etc/driftless/secrets, type: dir, file_info: { mode: 0700 } }
      - { src: deploy/systemd/config.hcl, dst: /etc/driftless/config.hcl, type: config|noreplace, file_info: { mode: 0640 } }
      - { src: docs/*.md, dst: /usr/share/doc/driftless/ }
      - { src: bin/completions/driftless.bash, dst: /usr/share/bash-completion/completions/driftless }
      - { src: bin/completions/driftless.fish, dst: /usr/share/fish/vendor_completions.d/driftless.fish }
      - { src: bin/completions/driftless.zsh, dst: /usr/share/zsh/vendor-completions/_driftless, packager: deb }
      - { src: bin/completions/driftless.zsh, dst: /usr/share/zsh/site-functions/_driftless, packager: rpm }

checksum:
  name_template: checksums.txt

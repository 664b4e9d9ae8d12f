version: "2"

linters:
  default: standard
  enable:
    - errorlint
    - lll
    - revive
    - unconvert
  settings:
    lll:
      line-length: 140
      tab-width: 4
    revive:
      rules:
        - name: exported
        - name: package-comments
  exclusions:
    presets:
      - std-error-handling

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
  build-tags: [guest, lab, manual, qualify]

version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - unconvert
    - usetesting
    - wastedassign
  settings:
    misspell:
      ignore-rules: [importas]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]

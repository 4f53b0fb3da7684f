version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, unconvert]
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprintf # only ever into memory or a hash; output goes through checked writes
  exclusions:
    rules:
      # A deferred Close or Remove here only releases what was read, or cleans up after a failure.
      - linters: [errcheck]
        source: "^\\s*defer "
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/decodebench/decodebench]

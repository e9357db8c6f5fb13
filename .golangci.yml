version: "2"

run:
  build-tags: [lab]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/synvault/synvault]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - forbidigo
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - rowserrcheck
    - testifylint
    - unconvert
    - usestdlibvars
    - wastedassign

  settings:
    depguard:
      rules:
        services-meet-only-on-the-bus:
          files: ["**/services/**", "!$test"]
          deny:
            - pkg: github.com/synvault/synvault/services
              desc: no service imports another
        the-contract-stands-alone:
          files: ["**/pkg/events/**", "!$test"]
          deny:
            - pkg: github.com/synvault/synvault
              desc: pkg/events imports nothing of ours
        deciding-code-is-pure:
          files:
            - "**/internal/state/**"
            - "**/internal/schedule/**"
            - "**/internal/retention/**"
            - "**/internal/health/**"
            - "**/internal/agenda/**"
            - "!$test"
          deny:
            - {pkg: github.com/nats-io, desc: deciding code does no I/O}
            - {pkg: github.com/cockroachdb/pebble, desc: deciding code does no I/O}
            - {pkg: github.com/aws, desc: deciding code does no I/O}
            - {pkg: net, desc: deciding code does no I/O}
            - {pkg: os, desc: deciding code does no I/O}

    errcheck:
      verbose: true
      exclude-functions:
        - (io.ReadCloser).Close
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln

    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until)$
          msg: deciding code is given the time

    gocritic:
      disabled-checks: [appendAssign, ifElseChain]

    nolintlint:
      require-explanation: true
      require-specific: true

    revive:
      rules:
        - name: context-keys-type
        - name: dot-imports
        - name: early-return
        - name: error-return
        - name: errorf
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming
          arguments: [[], [], [{skip-package-name-checks: true}]]

    testifylint:
      disable: [require-error, float-compare]

  exclusions:
    rules:
      - linters: [forbidigo]
        path-except: internal/(state|schedule|retention|health|agenda)/
      # Closing these loses nothing. A file that was written is synced and
      # closed in line, where the error is checked.
      - linters: [errcheck]
        source: '^\s*defer '
        text: '\(\*?(os|net|net/http|database/sql|github\.com/(cockroachdb|gofrs|synvault)/\S+)\.\w+\)\.Close|Reader\)\.Close'
      - linters: [errcheck]
        path: _test\.go
        text: \.Close

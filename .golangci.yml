version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, misspell, nolintlint, revive, rowserrcheck, unconvert, usestdlibvars]
  settings:
    misspell:
      ignore-rules: [acept, licence]
    depguard:
      rules:
        sql:
          files: ["!**/store/**", "!$test"]
          deny:
            - {pkg: database/sql, desc: all SQL lives in store}
        git:
          files: ["!**/worktree/**", "!$test"]
          deny:
            - {pkg: github.com/go-git/go-git, desc: all of git lives in worktree}
        a2a-server:
          files: ["!**/internal/server/**", "!$test"]
          deny:
            - {pkg: github.com/a2aproject/a2a-go/v2/a2asrv, desc: only the A2A server imports the SDK's server packages}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]

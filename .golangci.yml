version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - lll
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
  settings:
    lll:
      line-length: 120
      tab-width: 4
    misspell:
      ignore-rules: [acept, licence]
    depguard:
      # A name matches every import path that starts with it. One that ends in $ matches that package alone.
      rules:
        # Each of these libraries is used in one place.
        sql:
          files: ["!**/store/**", "!**/internal/database/**", "!$test"]
          deny:
            - {pkg: database/sql, desc: all SQL lives in store and internal/database}
            - {pkg: modernc.org/sqlite, desc: all SQL lives in store and internal/database}
            - {pkg: github.com/ralph-squad/ralph/internal/database$, desc: all SQL lives in store and internal/database}
        git:
          files: ["!**/worktree/**", "!$test"]
          deny:
            - {pkg: github.com/go-git/go-git, desc: all of git lives in worktree}
        shell:
          files: ["!**/internal/base/shell/**", "!$test"]
          deny:
            - {pkg: mvdan.cc/sh, desc: only package shell reads shell commands}
        temporal:
          files: ["!**/internal/engine/fleet/temporal/**", "!**/cmd/ralph-fleet/**"]
          deny:
            - {pkg: go.temporal.io, desc: only ralph-fleet links Temporal}
            - {pkg: github.com/ralph-squad/ralph/internal/engine/fleet/temporal, desc: only ralph-fleet links Temporal}
        a2a-server:
          files: ["!**/internal/server/**", "!$test"]
          deny:
            - {pkg: github.com/a2aproject/a2a-go/v2/a2asrv, desc: only the A2A server imports the SDK's server packages}

        # Imports run one way.
        views:
          files: ["**/internal/ui/**", "!$test"]
          deny:
            - {pkg: github.com/ralph-squad/ralph/store, desc: views read through squad}
            - {pkg: github.com/ralph-squad/ralph/internal/database, desc: views read through squad}
            - {pkg: github.com/ralph-squad/ralph/worktree, desc: views read through squad}
            - {pkg: github.com/ralph-squad/ralph/internal/engine, desc: views read through squad}
        engine:
          files: ["**/internal/engine/**", "**/orch/**", "!$test"]
          deny:
            - {pkg: github.com/ralph-squad/ralph/squad$, desc: "squad calls the engine, and never the reverse"}
            - {pkg: github.com/ralph-squad/ralph/internal/ui, desc: the engine knows no view}
        pure:
          files: ["**/internal/engine/sched/**", "**/internal/engine/queue/**", "**/internal/engine/work/**", "!$test"]
          deny:
            - {pkg: github.com/ralph-squad/ralph/store, desc: these packages do no I/O}
            - {pkg: github.com/ralph-squad/ralph/internal/database, desc: these packages do no I/O}
            - {pkg: github.com/ralph-squad/ralph/worktree, desc: these packages do no I/O}
            - {pkg: github.com/ralph-squad/ralph/internal/sandbox, desc: these packages do no I/O}
            - {pkg: os/exec, desc: these packages do no I/O}
        executor:
          files: ["**/internal/engine/local/**", "**/internal/engine/fleet/**", "!$test"]
          deny:
            - {pkg: github.com/ralph-squad/ralph/store, desc: an executor has no store}
            - {pkg: github.com/ralph-squad/ralph/internal/database, desc: an executor has no store}
            - {pkg: github.com/ralph-squad/ralph/internal/engine/sched, desc: an executor knows only its job}
        store:
          files: ["**/store/**", "**/internal/database/**", "!$test"]
          deny:
            - {pkg: github.com/ralph-squad/ralph/worktree, desc: the store knows nothing of git}
            - {pkg: github.com/ralph-squad/ralph/internal/engine, desc: the store lies below the engine}
            - {pkg: github.com/ralph-squad/ralph/orch, desc: the store lies below the engine}
            - {pkg: github.com/ralph-squad/ralph/squad, desc: the store lies below the engine}
        worktree:
          files: ["**/worktree/**", "!$test"]
          deny:
            - {pkg: github.com/ralph-squad/ralph/store, desc: worktree knows nothing of the database}
            - {pkg: github.com/ralph-squad/ralph/internal/database, desc: worktree knows nothing of the database}
            - {pkg: github.com/ralph-squad/ralph/internal/engine, desc: worktree lies below the engine}
            - {pkg: github.com/ralph-squad/ralph/orch, desc: worktree lies below the engine}
            - {pkg: github.com/ralph-squad/ralph/squad, desc: worktree lies below the engine}
        base:
          files: ["**/internal/base/**", "!$test"]
          deny:
            - {pkg: github.com/ralph-squad/ralph, desc: base imports nothing of ours}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: _test\.go$, linters: [lll]}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]

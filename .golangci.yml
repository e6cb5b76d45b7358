version: "2"
run:
  timeout: 20m
  allow-serial-runners: true
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nilerr, revive, unconvert, usestdlibvars]
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
    depguard:
      # The table in docs/architecture.md.
      rules:
        leaves:
          files: ["${base-path}/events/**", "${base-path}/stale/**", "!$test"]
          deny: [{pkg: swarm/, desc: events and stale import nothing of ours}]
        goal:
          files: ["${base-path}/goal/**", "!$test"]
          deny:
            - {pkg: swarm/swarm, desc: goal imports only events}
            - {pkg: swarm/stale, desc: goal imports only events}
            - {pkg: swarm/worker, desc: goal imports only events}
            - {pkg: swarm/runtime, desc: goal imports only events}
            - {pkg: swarm/cmd, desc: goal imports only events}
        swarm:
          files: ["${base-path}/swarm/**", "!$test"]
          deny:
            - {pkg: swarm/goal, desc: swarm imports only events and stale}
            - {pkg: swarm/worker, desc: swarm imports only events and stale}
            - {pkg: swarm/runtime, desc: swarm imports only events and stale}
            - {pkg: swarm/cmd, desc: swarm imports only events and stale}
        pure:
          files: ["${base-path}/swarm/*.go", "!$test"]
          deny:
            - {pkg: os, desc: the scheduler does no I/O}
            - {pkg: net, desc: the scheduler does no I/O}
            - {pkg: syscall, desc: the scheduler does no I/O}
            - {pkg: swarm/swarm/wire, desc: the scheduler does no I/O}
            - {pkg: swarm/swarm/config, desc: the scheduler does no I/O}
            - {pkg: swarm/swarm/sleep, desc: the scheduler does no I/O}
            - {pkg: github.com/nats-io, desc: the scheduler does no I/O}
        worker:
          files: ["${base-path}/worker/**", "!$test"]
          deny:
            - {pkg: swarm/goal, desc: a worker reaches the goal through the coordinator}
            - {pkg: swarm/stale, desc: only the coordinator judges}
            - {pkg: swarm/runtime, desc: a worker knows the coordinator only through NATS}
            - {pkg: swarm/cmd, desc: nothing imports the command}
        runtime:
          files: ["${base-path}/runtime/**", "!$test"]
          deny: [{pkg: swarm/cmd, desc: nothing imports the command}]
        sql:
          files: ["$all", "!${base-path}/goal/*.go", "!$test"]
          deny:
            - {pkg: database/sql, desc: the ledger holds the only SQL}
            - {pkg: modernc.org/sqlite, desc: the ledger holds the only SQL}
  exclusions:
    presets: [comments, std-error-handling]
formatters:
  enable: [gofmt]

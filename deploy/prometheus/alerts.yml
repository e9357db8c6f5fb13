# Prometheus alert rules for synvault. They expect a scrape job named "synvault".
groups:
  - name: synvault
    rules:
      - alert: SynvaultDown
        expr: absent(up{job="synvault"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No synvault server answers, so backups may not be running.

      - alert: SynvaultPointsDamaged
        expr: max by (backup_job, repository) (synvault_problem{topic="damage"})
        labels: {severity: critical}
        annotations:
          summary: "Points of {{ $labels.backup_job }} in {{ $labels.repository }} would not restore."

      - alert: SynvaultBackupOverdue
        expr: max by (backup_job) (synvault_problem{topic="overdue"})
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.backup_job }} has had no good run since its slot."

      - alert: SynvaultUnavailable
        expr: max by (backup_job, repository) (synvault_problem{topic="unavailable"})
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.repository }}, or points in it, cannot be found."

      - alert: SynvaultClusterRestoreHalted
        expr: max by (database_cluster) (synvault_problem{topic="restore_halted"})
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.database_cluster }} takes no writes. `synvault status` says what to do."

      # The wait gives the first retries their chance.
      - alert: SynvaultWorkFailing
        expr: max by (backup_job, topic) (synvault_problem{topic!~"damage|overdue|unavailable|restore_halted"})
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.backup_job }}: {{ $labels.topic }}. `synvault status` has the cause."

      - alert: SynvaultWarning
        expr: max by (backup_job, repository, topic) (synvault_warning)
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.topic }} {{ $labels.backup_job }}{{ $labels.repository }}. `synvault status` has the details."

      - alert: SynvaultRepositoryNearlyFull
        expr: max by (repository) (synvault_repository_used_bytes / (synvault_repository_capacity_limit_bytes > 0)) > 0.9
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.repository }} is at {{ $value | humanizePercentage }} of its limit."

      - alert: SynvaultQueueStuck
        expr: max by (kind) (synvault_tasks_queued) > 0 unless on () max(synvault_tasks_running) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "A {{ $labels.kind }} is waiting and nothing is running. Is its host or a mover down?"

groups:
  - name: ferry
    rules:
      - alert: FerryGatewayDown
        expr: up{job="ferry"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The gateway at {{ $labels.instance }} does not answer"
          description: "Jobs run on, but none starts and commands wait. Its log says why."
      - alert: FerryLinkDown
        expr: ferry_link_up == 0 unless on (instance, peer) label_replace(ferry_drained == 1, "peer", "$1", "cluster", "(.*)")
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The link from {{ $labels.instance }} to {{ $labels.peer }} is down"
          description: "Run `ferry doctor` there. A peer that is drained raises no alert."
      - alert: FerryClusterHindered
        expr: ferry_hindered == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Cluster {{ $labels.cluster }} takes no jobs"
          description: "Its back end does not answer, or its disk is low. `ferry status` says which."
      - alert: FerryOutboxStuck
        expr: min_over_time(ferry_outbox_messages[10m]) > 1000 and ferry_link_up == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.peer }} does not keep up with {{ $labels.instance }}"
          description: "Look at that peer's ferry_commit_seconds, and at the network between them."
      - alert: FerrySlowCommits
        expr: histogram_quantile(0.99, rate(ferry_commit_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The store of {{ $labels.instance }} syncs slowly"
          description: "Every submission and start waits for a sync. Put STATE_DIR on a faster disk."
      - alert: FerryLaunchesFail
        expr: ferry_waiting_jobs{reason="launch_failed"} > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Jobs of {{ $labels.instance }} wait because launches fail"
          description: "`ferry doctor --probe` names the route and the error."
      - alert: FerryClockSkew
        expr: abs(ferry_clock_ahead_seconds) > 5 and ferry_link_up == 1
        for: 10m
        labels: {severity: info}
        annotations:
          summary: "The clocks of {{ $labels.instance }} and {{ $labels.peer }} differ"
          description: "The times shown for jobs are off. Have both hosts follow a time server."

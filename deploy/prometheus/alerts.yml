groups:
  - name: socinf
    rules:
      - alert: SocinfDown
        expr: up{job="socinf"} == 0 or absent(up{job="socinf"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A worker can't be scraped. The last line of its log names the cause if it stopped.

      - alert: SocinfNotPublishing
        expr: time() - socinf_last_tick_timestamp_seconds > 3 * socinf_tick_interval_seconds + 120
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Shard {{ $labels.shard }} has missed three ticks. Check the broker and the disk.

      - alert: SocinfFallingBehind
        expr: socinf_caught_up == 0 and deriv(socinf_lag_records[15m]) >= 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The backlog of shard {{ $labels.shard }} is not shrinking. Add workers or narrow the feed.

      - alert: SocinfTicksOverrun
        expr: rate(socinf_tick_overruns_total[30m]) > 0.5 * rate(socinf_ticks_total[30m])
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Most ticks of shard {{ $labels.shard }} outlast their interval. Raise --every or use --shards.

      - alert: SocinfFeedSilent
        expr: increase(socinf_records_total{outcome="accepted"}[30m]) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Shard {{ $labels.shard }} accepts no events, so its rankings are frozen. Check the feed.

      - alert: SocinfRejectingRecords
        expr: >-
          sum without (outcome) (rate(socinf_records_total{outcome="rejected"}[15m]))
          > 0.01 * sum without (outcome) (rate(socinf_records_total[15m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of records are rejected. The rejected topic gives each one's reason.

      - alert: SocinfNotConverging
        expr: socinf_converged == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A solver of shard {{ $labels.shard }} keeps giving up, so its scores are approximate.

      - alert: SocinfStrayPosts
        expr: socinf_stray_posts > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: Some posts are dated far past all the others, and wait. Check the senders' clocks.

      - alert: SocinfWindowWillNotFit
        expr: socinf_memory_expected_bytes > socinf_memory_budget_bytes
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: At this rate a full window passes the memory budget. Add memory or shorten --window.

      - alert: SocinfMemoryNearBudget
        expr: socinf_memory_used_bytes > 0.9 * socinf_memory_budget_bytes
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A worker is near the memory budget, at which it stops. Add memory or shorten --window.

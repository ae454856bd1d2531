# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: a healthy worker raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="socinf"}', values: 1x90}
      - {series: 'socinf_last_tick_timestamp_seconds{shard="all"}', values: 0+60x90}
      - {series: 'socinf_tick_interval_seconds{shard="all"}', values: 60x90}
      - {series: 'socinf_caught_up{shard="all"}', values: 0x90}
      - {series: 'socinf_lag_records{shard="all"}', values: 900000-9000x90}
      - {series: 'socinf_ticks_total{shard="all"}', values: 0+1x90}
      - {series: 'socinf_tick_overruns_total{shard="all"}', values: 0x70 1x20}
      - {series: 'socinf_records_total{shard="all",outcome="accepted"}', values: 0+1000x90}
      - {series: 'socinf_records_total{shard="all",outcome="rejected"}', values: 0+1x90}
      - {series: 'socinf_converged{shard="all"}', values: 1x90}
      - {series: 'socinf_stray_posts{shard="all"}', values: 0x90}
      - {series: socinf_memory_used_bytes, values: 50x90}
      - {series: socinf_memory_expected_bytes, values: 80x90}
      - {series: socinf_memory_budget_bytes, values: 100x90}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 90m, exp_samples: []}

  - name: every fault raises its alert
    interval: 1m
    input_series:
      - {series: 'up{job="socinf"}', values: 0x90}
      - {series: 'socinf_last_tick_timestamp_seconds{shard="all"}', values: 0x90}
      - {series: 'socinf_tick_interval_seconds{shard="all"}', values: 60x90}
      - {series: 'socinf_caught_up{shard="all"}', values: 0x90}
      - {series: 'socinf_lag_records{shard="all"}', values: 0+9000x90}
      - {series: 'socinf_ticks_total{shard="all"}', values: 0+1x90}
      - {series: 'socinf_tick_overruns_total{shard="all"}', values: 0+1x90}
      - {series: 'socinf_records_total{shard="all",outcome="accepted"}', values: 7x90}
      - {series: 'socinf_records_total{shard="all",outcome="rejected"}', values: 0+50x90}
      - {series: 'socinf_converged{shard="all"}', values: 0x90}
      - {series: 'socinf_stray_posts{shard="all"}', values: 3x90}
      - {series: socinf_memory_used_bytes, values: 95x90}
      - {series: socinf_memory_expected_bytes, values: 150x90}
      - {series: socinf_memory_budget_bytes, values: 100x90}
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 90m
        exp_samples: [{value: 10}]

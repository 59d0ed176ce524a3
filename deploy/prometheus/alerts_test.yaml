# promtool test rules alerts_test.yaml
# Each test has series that must fire its alert, and others that must not.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="weir",instance="a"}', values: 0x40}
      - {series: 'up{job="weir",instance="b"}', values: 1x40}
      - {series: 'up{job="other",instance="c"}', values: 0x40}
    alert_rule_test:
      - alertname: WeirDown
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical, job: weir, instance: a}
            exp_annotations: {summary: "Weir at a does not answer."}

  - interval: 1m
    input_series:
      - {series: 'weir_job_state{weir_job="orders",state="failed"}', values: 1x40}
      - {series: 'weir_job_state{weir_job="quiet",state="failed"}', values: 0x37 1 1 1}
      - {series: 'weir_job_state{weir_job="quiet",state="running"}', values: 1x37 0 0 0}
    alert_rule_test:
      - alertname: WeirJobFailed
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical, weir_job: orders}
            exp_annotations: {summary: "orders has failed. Its log gives the cause and the next step."}

  - interval: 1m
    input_series:
      - {series: 'weir_retention_left_seconds{weir_job="orders"}', values: 7200x40}
      - {series: 'weir_lag_seconds{weir_job="orders"}', values: 79200x40}
      - {series: 'weir_retention_left_seconds{weir_job="brief"}', values: 3590x40}
      - {series: 'weir_lag_seconds{weir_job="brief"}', values: 10x40}
      - {series: 'weir_retention_left_seconds{weir_job="quiet"}', values: 86400x40}
      - {series: 'weir_lag_seconds{weir_job="quiet"}', values: 518400x40}
    alert_rule_test:
      - alertname: WeirRetentionNear
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical, weir_job: orders}
            exp_annotations: {summary: "Kafka may delete records that orders has not landed in 2h 0m 0s."}

  - interval: 1m
    input_series:
      - {series: 'weir_lost_offsets_total{weir_job="orders"}', values: 0x70 40x10}
      - {series: 'weir_lost_offsets_total{weir_job="restarted"}', values: _x70 40x10}
      - {series: 'weir_lost_offsets_total{weir_job="quiet"}', values: 7x80}
    alert_rule_test:
      - alertname: WeirDataLost
        eval_time: 80m
        exp_alerts:
          - exp_labels: {severity: critical, weir_job: restarted}
            exp_annotations: {summary: "restarted has skipped offsets that retention had deleted. weir audit lists them."}
          - exp_labels: {severity: critical, weir_job: orders}
            exp_annotations: {summary: "orders has skipped offsets that retention had deleted. weir audit lists them."}

  - interval: 1m
    input_series:
      - {series: 'weir_stopped_topics{weir_job="orders"}', values: 1x40}
      - {series: 'weir_stopped_topics{weir_job="quiet"}', values: 0x40}
    alert_rule_test:
      - alertname: WeirTopicStopped
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical, weir_job: orders}
            exp_annotations: {summary: "A topic of orders has stopped. Its log gives the cause and the next step."}

  - interval: 1m
    input_series:
      - {series: 'weir_lag_seconds{weir_job="orders",instance="a"}', values: 1200x40}
      - {series: 'weir_lag_seconds{weir_job="orders",instance="b"}', values: 1190x40}
      - {series: 'weir_job_state{weir_job="orders",state="suspended"}', values: 0x40}
      - {series: 'weir_lag_seconds{weir_job="held"}', values: 9000x40}
      - {series: 'weir_job_state{weir_job="held",state="suspended"}', values: 1x40}
      - {series: 'weir_lag_seconds{weir_job="quiet"}', values: 60x40}
    alert_rule_test:
      - alertname: WeirLagging
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, weir_job: orders}
            exp_annotations: {summary: "orders is 20m 0s behind."}

  - interval: 1m
    input_series:
      - {series: 'weir_job_state{weir_job="orders",state="waiting"}', values: 1x40}
      - {series: 'weir_job_state{weir_job="quiet",state="waiting"}', values: 0x34 1x5}
    alert_rule_test:
      - alertname: WeirJobWaiting
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, weir_job: orders}
            exp_annotations: {summary: "orders is waiting for a service. Its log names it."}

  - interval: 1m
    input_series:
      - {series: 'weir_restarts_total{weir_job="orders"}', values: 0+1x40}
      - {series: 'weir_restarts_total{weir_job="quiet"}', values: 0x30 1x10}
    alert_rule_test:
      - alertname: WeirJobRestarting
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, weir_job: orders}
            exp_annotations: {summary: "orders keeps failing and starting again."}

  - interval: 1m
    input_series:
      - {series: 'weir_oldest_unpublished_seconds{weir_job="orders"}', values: 0+60x40}
      - {series: 'weir_oldest_unpublished_seconds{weir_job="quiet"}', values: 1x40}
    alert_rule_test:
      - alertname: WeirCommitUnpublished
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, weir_job: orders}
            exp_annotations: {summary: "Files that orders committed 40m 0s ago are not yet visible."}

  - interval: 1m
    input_series:
      - {series: 'weir_records_total{weir_job="orders",outcome="landed"}', values: 100+75x40}
      - {series: 'weir_records_total{weir_job="orders",outcome="rejected"}', values: 100+25x40}
      - {series: 'weir_records_total{weir_job="quiet",outcome="landed"}', values: 0+1000x40}
      - {series: 'weir_records_total{weir_job="quiet",outcome="rejected"}', values: 0+1x40}
    alert_rule_test:
      - alertname: WeirRejecting
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, weir_job: orders}
            exp_annotations: {summary: "orders rejects 25% of its records. weir rejects list says why."}

  - interval: 1m
    input_series:
      - {series: 'weir_commit_duration_seconds_bucket{weir_job="orders",le="60"}', values: 0x40}
      - {series: 'weir_commit_duration_seconds_bucket{weir_job="orders",le="300"}', values: 0+1x40}
      - {series: 'weir_commit_duration_seconds_bucket{weir_job="orders",le="+Inf"}', values: 0+1x40}
      - {series: 'weir_commit_duration_seconds_bucket{weir_job="quiet",le="60"}', values: 0+1x40}
      - {series: 'weir_commit_duration_seconds_bucket{weir_job="quiet",le="300"}', values: 0+1x40}
      - {series: 'weir_commit_duration_seconds_bucket{weir_job="quiet",le="+Inf"}', values: 0+1x40}
    alert_rule_test:
      - alertname: WeirCommitsSlow
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, weir_job: orders}
            exp_annotations: {summary: "Commits of orders take over a minute."}

  - interval: 1m
    input_series:
      - {series: 'weir_commit_conflicts_total{weir_job="orders"}', values: 0+1x40}
      - {series: 'weir_commit_conflicts_total{weir_job="quiet"}', values: 0x30 8x10}
    alert_rule_test:
      - alertname: WeirWorkersConflict
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, weir_job: orders}
            exp_annotations: {summary: "Workers of orders keep reading the same records. Stop one, or set source.group."}

  - interval: 1m
    input_series:
      - {series: 'weir_bad_edit{weir_job="orders"}', values: 1x40}
      - {series: 'weir_bad_edit{weir_job="quiet"}', values: 0x40}
    alert_rule_test:
      - alertname: WeirBadEdit
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, weir_job: orders}
            exp_annotations: {summary: "The file of orders is not valid, so it is not what runs."}

  - interval: 1m
    input_series:
      - {series: 'weir_status_age_seconds{weir_job="orders"}', values: 0+60x40}
      - {series: 'weir_status_failing{weir_job="unborn"}', values: 1x40}
      - {series: 'weir_status_age_seconds{weir_job="quiet"}', values: 3x40}
      - {series: 'weir_status_failing{weir_job="quiet"}', values: 0x40}
    alert_rule_test:
      - alertname: WeirStatusUnknown
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, weir_job: orders}
            exp_annotations: {summary: "The lag of orders cannot be measured, so the alerts on it are blind. Try weir status."}
          - exp_labels: {severity: warning, weir_job: unborn}
            exp_annotations: {summary: "The lag of unborn cannot be measured, so the alerts on it are blind. Try weir status."}

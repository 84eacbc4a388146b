# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: a result is owed for long, but not because of the pause switch
    interval: 1m
    input_series:
      - {series: 'dentinel_oldest_owed_age_seconds{instance="a", destination="pacs"}', values: 0+60x30}
      - {series: 'dentinel_delivery_paused{instance="a"}', values: 0x30}
      - {series: 'dentinel_oldest_owed_age_seconds{instance="b", destination="pacs"}', values: 0+60x30}
      - {series: 'dentinel_delivery_paused{instance="b"}', values: 1x30}
    alert_rule_test:
      - {alertname: DentinelResultsOwed, eval_time: 10m}
      - alertname: DentinelResultsOwed
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: a, destination: pacs, severity: critical}
            exp_annotations:
              summary: pacs has been owed a result for 20m 0s
              mend: Run "dentinel echo pacs". The results wait on disk.

  - name: a scanner falls silent, and another has never called
    interval: 1m
    input_series:
      - {series: 'dentinel_modality_last_contact_timestamp_seconds{modality="CBCT1"}', values: 3600x6000}
      - {series: 'dentinel_modality_last_contact_timestamp_seconds{modality="NEW"}', values: 0x6000}
    alert_rule_test:
      - {alertname: DentinelScannerSilent, eval_time: 64h}
      - alertname: DentinelScannerSilent
        eval_time: 74h
        exp_alerts:
          - exp_labels: {modality: CBCT1, severity: warning}
            exp_annotations:
              summary: CBCT1 has not called for 3d 1h 0m 0s
              mend: Send an echo from the scanner, and look for it among the console's rejected associations.

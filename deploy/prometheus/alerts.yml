# Example alert rules for a Prometheus that scrapes /metrics as the job "dentinel". Fit the times to your site.
groups:
  - name: dentinel
    rules:
      - alert: DentinelDown
        expr: up{job="dentinel"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The node does not answer, so scanners cannot send
          mend: Run "systemctl status dentinel" and "dentinel doctor".

      - alert: DentinelNotReady
        expr: dentinel_ready == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The node cannot take or analyse a scan
          mend: Run "dentinel doctor".

      - alert: DentinelResultsOwed
        expr: dentinel_oldest_owed_age_seconds > 15 * 60 unless on (instance) dentinel_delivery_paused == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.destination }} has been owed a result for {{ $value | humanizeDuration }}"
          mend: Run "dentinel echo {{ $labels.destination }}". The results wait on disk.

      - alert: DentinelDeliveryPaused
        expr: dentinel_delivery_paused == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Delivery has been paused for over an hour
          mend: Resume it in the console.

      # Three days outlast a weekend. A scanner that has never called shows 0, and is left out.
      - alert: DentinelScannerSilent
        expr: time() - (dentinel_modality_last_contact_timestamp_seconds > 0) > 3 * 24 * 3600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.modality }} has not called for {{ $value | humanizeDuration }}"
          mend: Send an echo from the scanner, and look for it among the console's rejected associations.

      - alert: DentinelQueueSlow
        expr: dentinel_queue_oldest_age_seconds > 10 * 60
        labels: {severity: warning}
        annotations:
          summary: "A scan has waited {{ $value | humanizeDuration }} for its analysis"
          mend: Check that the workers run, or add one.

      - alert: DentinelScansNeedAPerson
        expr: dentinel_scans{state=~"failed|held"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Scans that are {{ $labels.state }}: {{ $value }}"
          mend: Run "dentinel jobs list --state {{ $labels.state }}".

      - alert: DentinelCallersRejected
        expr: increase(dentinel_associations_total{result="rejected"}[15m]) > 3
        labels: {severity: warning}
        annotations:
          summary: A caller is being turned away
          mend: The console lists its title and address.

      - alert: DentinelDiskFilling
        expr: dentinel_disk_free_bytes - dentinel_disk_reserve_bytes < 10 * 2^30
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "There is room for {{ $value | humanize1024 }}B more of scans"
          mend: Enlarge the disk, or set storage.keep_scans.

      - alert: DentinelSettingsNotApplied
        expr: dentinel_settings_reload_ok == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The settings file has a fault, so the next start will fail
          mend: Run "dentinel config check".

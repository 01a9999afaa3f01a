apiVersion: 1
providers:
  - name: Moodtide
    folder: Moodtide
    type: file
    options:
      path: /etc/moodtide/dashboards

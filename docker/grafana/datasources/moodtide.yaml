apiVersion: 1
datasources:
  - name: Moodtide
    uid: moodtide
    type: grafana-postgresql-datasource
    url: postgres:5432
    user: reader
    isDefault: true
    jsonData:
      database: moodtide
      sslmode: disable
      postgresVersion: 1700
    secureJsonData:
      password: $READER_PASSWORD

rule_files: [alerts.yml]

scrape_configs:
  - job_name: socinf
    authorization:
      credentials_file: token  # holds the value of SOCINF_TOKEN
    static_configs:
      - targets: ["socinf:8080"]

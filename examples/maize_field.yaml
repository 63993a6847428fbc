# A new crop without any Python: agrisim preview --config examples/maize_field.yaml
crop:
  species: species/maize.yaml
  stage: [13, 16]
  row_spacing: 0.75
  spacing: 0.14

- id: wavesmith
  name: wavesmith
  description: Check AMD GPU assembly and code objects for missing wait states and weak waits
  entry: wavesmith check --force-exclude
  language: python
  files: \.(s|asm|amdgcn|co|hsaco)$
  require_serial: true

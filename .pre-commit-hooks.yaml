- id: wavesmith
  name: wavesmith
  description: Check AMD GPU assembly and code objects for missing wait states and weak waits
  entry: wavesmith check
  language: python
  files: \.(s|S|asm|amdgcn|co|hsaco)$
  require_serial: true

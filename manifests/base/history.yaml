# The controller keeps its record of removals here. It has no data, so that applying it again leaves the record alone.
apiVersion: v1
kind: ConfigMap
metadata:
  name: taintwarden-history

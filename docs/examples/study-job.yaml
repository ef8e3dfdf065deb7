# Runs a study as eight shards under Kubernetes. This file is untested.
# It needs an image with mujoco-mcp, and a shared volume with the study and the signing key.
apiVersion: batch/v1
kind: Job
metadata: {name: study}
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  template:
    spec:
      restartPolicy: OnFailure
      volumes: [{name: work, persistentVolumeClaim: {claimName: study}}]
      containers:
        - name: shard
          image: YOUR_IMAGE
          workingDir: /study
          volumeMounts: [{name: work, mountPath: /study}]
          env: [{name: MUJOCO_MCP_KEY, value: /study/signing.key}]
          command: [sh, -c, 'i=$JOB_COMPLETION_INDEX; exec mujoco-mcp run study.json --shard $i/8 --store store-$i -o shard-$i.bundle']

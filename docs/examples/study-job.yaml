# Runs a study as eight shards under Kubernetes 1.29 or later. It has not been run on a cluster. It needs:
#
#   - an image with mujoco-mcp and a shell;
#   - a ReadWriteMany claim "study", with working file locks, that holds study.json and its files;
#   - the key: kubectl create secret generic study-key --from-file=signing.key
apiVersion: batch/v1
kind: Job
metadata: {name: study}
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  # A pod that is being stopped still holds its store, so its replacement waits until it has ended.
  podReplacementPolicy: Failed
  # Each shard has its own retries. An eviction or a preemption uses none, and the new pod carries on.
  backoffLimitPerIndex: 6
  podFailurePolicy:
    rules:
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
      # Status 1 means that trials ended in errors. The bundle is written, and a retry would change nothing.
      - {action: FailIndex, onExitCodes: {operator: In, values: [1]}}
  template:
    spec:
      restartPolicy: Never # the policies above require it
      volumes:
        - {name: work, persistentVolumeClaim: {claimName: study}}
        - {name: secret, secret: {secretName: study-key}}
        - {name: private, emptyDir: {medium: Memory}}
      containers:
        - name: shard
          image: YOUR_IMAGE
          workingDir: /study
          volumeMounts:
            - {name: work, mountPath: /study}
            - {name: secret, mountPath: /secret, readOnly: true}
            - {name: private, mountPath: /private}
          command: [sh, -ec]
          # A key that others can read is refused. A Secret's files are root's, and an fsGroup
          # makes them readable to the group whatever their defaultMode, so the pod takes a copy.
          args:
            - |
              export MUJOCO_MCP_KEY=/private/signing.key
              install -m 600 /secret/signing.key $MUJOCO_MCP_KEY
              i=$JOB_COMPLETION_INDEX
              exec mujoco-mcp run study.json --shard $i/8 --store store-$i -o shard-$i.bundle

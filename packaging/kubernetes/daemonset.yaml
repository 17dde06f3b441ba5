# Runs `oslimits nri` on every Linux node. The manual's page "Kubernetes and Podman" explains it.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: oslimits
  namespace: kube-system
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: oslimits }
  # An upgrade starts the new plugin before it stops the old one, so that no pod is missed.
  updateStrategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  minReadySeconds: 5
  template:
    metadata:
      labels: { app.kubernetes.io/name: oslimits }
      annotations:
        oslimits.preload: "off"
        # Lets the plugin start on a node whose runtime requires it.
        tolerate-missing-nri-plugins.noderesource.dev: "true"
    spec:
      nodeSelector: { kubernetes.io/os: linux }
      tolerations: [{ operator: Exists }]
      priorityClassName: system-node-critical
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: nri
          image: localhost/oslimits:@VERSION@
          # The kubelet's directory may hold programs even where the rest of /var is noexec, as on GKE.
          command: [/usr/local/bin/oslimits, nri, --copy-to, /var/lib/kubelet/oslimits, --node-view, /node-view]
          # With ["--all"], every pod is served unless it opts out.
          args: []
          resources:
            requests: { cpu: 10m, memory: 16Mi }
            limits: { cpu: 500m, memory: 64Mi }
          securityContext:
            # Only root may use the socket, but the plugin needs none of root's capabilities.
            runAsUser: 0
            capabilities: { drop: [ALL] }
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: { type: RuntimeDefault }
            # SELinux keeps an ordinary container from the socket and the node's files. The level has
            # no categories, so that the copies have none. A node without SELinux ignores this.
            seLinuxOptions: { type: spc_t, level: s0 }
          volumeMounts:
            - { name: socket, mountPath: /var/run/nri, readOnly: true }
            # The plugin gives this path to the runtime, so it must be the same on the node.
            - { name: libraries, mountPath: /var/lib/kubelet/oslimits }
            # runc clears noexec on any other kind of mount, so only this one shows the node's flag.
            - { name: libraries, mountPath: /node-view, readOnly: true, recursiveReadOnly: IfPossible }
      volumes:
        # The directory and not the socket itself, because a runtime that restarts makes a new one.
        - name: socket
          hostPath: { path: /var/run/nri, type: Directory }
        - name: libraries
          hostPath: { path: /var/lib/kubelet/oslimits, type: DirectoryOrCreate }

# Needs the two images of the Dockerfile in your registry. The claim at the end must hold the
# folder of exports.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tfparser
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app: tfparser}
  template:
    metadata:
      labels: {app: tfparser}
    spec:
      automountServiceAccountToken: false
      nodeSelector: {kubernetes.io/arch: amd64}  # TF Serving has no other image
      securityContext: {runAsNonRoot: true}
      volumes:
        - name: exports
          persistentVolumeClaim: {claimName: tfparser-exports, readOnly: true}
      containers:
        - name: encoder
          image: tfparser-encoder:0.3.0
          volumeMounts: [{name: exports, mountPath: /models, readOnly: true}]
          resources:
            requests: {cpu: "1", memory: 1Gi}
          # TF Serving opens its ports only once it has loaded and warmed up its models.
          startupProbe: {tcpSocket: {port: 8501}, periodSeconds: 2, failureThreshold: 150}
          readinessProbe: {httpGet: {path: /v1/models/en, port: 8501}}
          livenessProbe: {tcpSocket: {port: 8501}}
          lifecycle:
            preStop: {exec: {command: [sleep, "15"]}}  # outlives the front's last requests
        - name: front
          image: tfparser-front:0.3.0
          args: ["--model=/models/en", "--server=http://127.0.0.1:8501"]
          ports: [{name: http, containerPort: 8000}]
          volumeMounts: [{name: exports, mountPath: /models, readOnly: true}]
          resources:
            requests: {cpu: "1", memory: 1Gi}
          startupProbe: {httpGet: {path: /health, port: http}, periodSeconds: 2, failureThreshold: 150}
          readinessProbe: {httpGet: {path: /health, port: http}, timeoutSeconds: 5}
          # Not /health, which fails while the encoder is down. Restarting the front would not help.
          livenessProbe: {httpGet: {path: /metrics, port: http}, timeoutSeconds: 5}
          lifecycle:
            preStop: {exec: {command: [sleep, "5"]}}  # until the service has stopped sending
---
apiVersion: v1
kind: Service
metadata:
  name: tfparser
spec:
  selector: {app: tfparser}
  ports: [{port: 80, targetPort: http}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: tfparser-exports
spec:
  # Replicas on several nodes read it while you add versions. That takes a storage class with a
  # shared file system, such as NFS: name yours as `storageClassName`.
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}

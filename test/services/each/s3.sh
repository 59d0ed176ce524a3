# shellcheck shell=bash
# MinIO, an S3 server. test/realsvc/s3.go describes it.

s3_install() {
  need curl
  provide minio from_conda minio-server=2025.01.20.14.49.07
}

s3_export() {
  take_port s3_port
  export WEIR_TEST_S3=http://weir:s3-test-secret@127.0.0.1:$s3_port
}

s3_start() {
  daemon server env MINIO_ROOT_USER=weir MINIO_ROOT_PASSWORD=s3-test-secret MINIO_UPDATE=off MINIO_BROWSER=off \
    MINIO_KMS_SECRET_KEY="test-key:$(printf %032d 0 | base64)" \
    "$cache/minio/bin/minio" --certs-dir certs server --address "127.0.0.1:$s3_port" objects
  until_true curl --fail --silent --noproxy '*' "http://127.0.0.1:$s3_port/minio/health/cluster"
}

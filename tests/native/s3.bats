#!/usr/bin/env bats
# SigV4 against SeaweedFS, which checks signatures as S3 does.
load ../common
load native

# Sets AWS_ENDPOINT_URL. Every listener is on loopback.
start_seaweedfs() {
	local ports=() part
	for part in master volume filer s3; do
		ports+=("-$part.port=$(free_port)" "-$part.port.grpc=$(free_port)")
	done
	export AWS_ENDPOINT_URL=http://127.0.0.1:${ports[6]#*=}
	cat >s3.json <<-'JSON'
		{"identities": [{"name": "reader", "actions": ["Admin", "Read", "Write", "List"],
		  "credentials": [{"accessKey": "key", "secretKey": "se/cr+et"}]}]}
	JSON
	cat >iam.json <<-JSON
		{"sts": {"tokenDuration": "1h", "maxSessionLength": "12h", "issuer": "test",
		  "signingKey": "$(openssl rand -base64 32)"},
		 "policy": {"defaultEffect": "Deny", "storeType": "memory"},
		 "policies": [{"name": "read", "document": {"Version": "2012-10-17",
		  "Statement": [{"Effect": "Allow", "Action": ["s3:*"], "Resource": ["*"]}]}}],
		 "roles": [{"roleName": "guest", "roleArn": "arn:aws:iam::role/guest",
		  "attachedPolicies": ["read"], "trustPolicy": {"Version": "2012-10-17",
		  "Statement": [{"Effect": "Allow", "Principal": "*", "Action": ["sts:AssumeRole"]}]}}]}
	JSON
	mkdir store
	background weed server -dir="$PWD/store" -ip=127.0.0.1 -ip.bind=127.0.0.1 "${ports[@]}" \
		-master.telemetry=false -master.volumeSizeLimitMB=64 -volume.max=16 \
		-volume.preStopSeconds=0 -s3 -s3.port.iceberg=0 -s3.config=s3.json \
		-s3.iam.config=iam.json >weed.log 2>&1
	wait_until curl -s -o /dev/null "$AWS_ENDPOINT_URL"
}

# signed SERVICE CURL_ARGUMENT...
signed() {
	curl -fsS --retry 5 --aws-sigv4 "aws:amz:us-east-1:$1" -u key:se/cr+et "${@:2}"
}

element() {
	grep -oP "<$1>\K[^<]*" session.xml
}

# bats test_tags=unsanitized
@test "a real S3 server takes our signatures, for any key and with a session token" {
	command -v weed >/dev/null || skip "needs SeaweedFS's weed on PATH"
	cube a --shards 16,32,32 --codec zstd
	rm a/c/1/0/0
	start_seaweedfs
	signed s3 -X PUT "$AWS_ENDPOINT_URL/bucket"
	key="a b+c=d&e?f#g%41,(ü)*!~.zarr"
	for file in zarr.json c/0/0/0; do
		signed s3 -T "a/$file" "$AWS_ENDPOINT_URL/bucket/$("$PYTHON" -c \
			'import sys, urllib.parse; print(urllib.parse.quote(sys.argv[1]))' "$key")/$file"
	done
	reads_right() {
		assert_equal "$(checksum "s3://bucket/$key")" "$(checksum a)"
		assert_equal "$(checksum "s3://bucket/$key" --slice :,20)" "$(checksum a --slice :,20)"
	}
	refuses 2 "HTTP 403" read "s3://bucket/$key"
	export AWS_ACCESS_KEY_ID=key AWS_SECRET_ACCESS_KEY=se/cr+et
	reads_right
	AWS_SECRET_ACCESS_KEY=wrong refuses 2 "403 SignatureDoesNotMatch" read "s3://bucket/$key"

	signed sts "$AWS_ENDPOINT_URL/" -d Action=AssumeRole -d Version=2011-06-15 \
		-d RoleSessionName=test -d RoleArn=arn:aws:iam::role/guest >session.xml
	AWS_ACCESS_KEY_ID=$(element AccessKeyId) AWS_SECRET_ACCESS_KEY=$(element SecretAccessKey)
	refuses 2 "HTTP 403" read "s3://bucket/$key"
	AWS_SESSION_TOKEN=$(element SessionToken) reads_right
}

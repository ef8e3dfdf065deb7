#!/bin/sh
# Makes a time-stamping authority and an SSH key in the working directory, to try dating and signing a seal.
# An authority that you run yourself proves no date to anyone else.
set -eu

cat > tsa.cnf <<'END'
[req]
prompt = no
distinguished_name = name
x509_extensions = usage
[name]
CN = Test authority
[usage]
extendedKeyUsage = critical, timeStamping
[tsa]
default_tsa = test
[test]
serial = tsa.serial
signer_cert = tsa.crt
signer_key = tsa.key
signer_digest = sha256
digests = sha256
default_policy = 1.2.3.4
other_policies = 1.2.3.5
crypto_device = builtin
certs = tsa.crt
ess_cert_id_alg = sha256
ess_cert_id_chain = no
accuracy = secs:1
ordering = no
tsa_name = no
END
echo 01 > tsa.serial
openssl req -x509 -config tsa.cnf -newkey rsa:2048 -nodes -days 30 -keyout tsa.key -out tsa.crt

ssh-keygen -q -t ed25519 -N '' -f test_key
echo "me@example.com $(cat test_key.pub)" > allowed_signers

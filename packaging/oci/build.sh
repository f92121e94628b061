# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154 # packaging/build sets the variables
# The container image: one layer with the program alone. Docker reads manifest.json, and
# the other runtimes the OCI layout.

# Files the standard input as a blob, and prints the fields that refer to it.
oci_blob() {
	local digest

	cat >blob
	digest=$(sha256sum blob | cut -d ' ' -f 1)
	printf '"mediaType": "application/vnd.oci.image.%s", "digest": "sha256:%s", "size": %d' \
		"$1" "$digest" "$(stat -c %s blob)"
	mv blob "blobs/sha256/$digest"
}

oci_digest() {
	grep -o '[0-9a-f]\{64\}' <<<"$1"
}

oci_lay_out() {
	local name=localhost/snag:latest architecture=${MACHINE/x86_64/amd64} layer config manifest

	layer=$(repeatable_tar -C "$work/program" --no-recursion usr usr/bin usr/bin/snag |
		oci_blob layer.v1.tar)
	config=$(oci_blob config.v1+json <<-END
		{"os": "linux", "architecture": "${architecture/aarch64/arm64}",
		 "config": {"Entrypoint": ["/usr/bin/snag"], "Env": ["PATH=/usr/bin"],
		  "Labels": {"org.opencontainers.image.version": "$VERSION"}},
		 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(oci_digest "$layer")"]}}
	END
	)
	manifest=$(oci_blob manifest.v1+json <<-END
		{"schemaVersion": 2, "mediaType": "application/vnd.oci.image.manifest.v1+json",
		 "config": {$config}, "layers": [{$layer}]}
	END
	)
	echo '{"imageLayoutVersion": "1.0.0"}' >oci-layout
	cat >index.json <<-END
		{"schemaVersion": 2, "manifests": [{$manifest, "annotations":
		 {"io.containerd.image.name": "$name", "org.opencontainers.image.ref.name": "$name"}}]}
	END
	cat >manifest.json <<-END
		[{"Config": "blobs/sha256/$(oci_digest "$config")", "RepoTags": ["$name"],
		  "Layers": ["blobs/sha256/$(oci_digest "$layer")"]}]
	END
}

build_oci() {
	local image=$1/image out=$2

	mkdir -p "$image/blobs/sha256"
	(cd "$image" && oci_lay_out)
	repeatable_tar -C "$image" blobs index.json manifest.json oci-layout \
		>"$out/snag-$VERSION-$MACHINE.oci.tar"
}

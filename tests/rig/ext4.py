# SPDX-License-Identifier: GPL-2.0-or-later
"""Turn a directory into an ext4 image that any kernel from 3.10 on can mount."""

from pathlib import Path

from .host import output_of, sparse_file

# No checksums, which old kernels lack, and no journal, whose thread would show up in traces.
FEATURES = "none,extent,filetype,sparse_super,large_file,dir_index,ext_attr"
BLOCK_BYTES = 4096
# Room for what the guest writes. Images are sparse, so it costs the host nothing.
SPARE_BYTES = 512 << 20
SPARE_INODES = 8192


def make_image(tree: Path, image: Path) -> Path:
    sizes = [path.lstat().st_size + BLOCK_BYTES for path in tree.rglob("*")]
    sparse_file(image, sum(sizes) + SPARE_BYTES)
    output_of("mke2fs", "-q", "-F", "-t", "ext4", "-O", FEATURES, "-b", str(BLOCK_BYTES),
              "-N", str(len(sizes) + SPARE_INODES), "-E", "root_owner=0:0", "-d", tree, image)
    return image

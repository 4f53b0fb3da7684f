package host

import "golang.org/x/sys/unix"

func adviseHugePages(region []byte) {
	_ = unix.Madvise(region, unix.MADV_HUGEPAGE) // small pages are only slower
}

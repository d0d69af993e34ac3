package workspace

import (
	"cmp"
	"encoding/binary"
	"errors"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"

	"wakebook/events"
)

// A reparse point is a link, or a file whose content a driver keeps elsewhere. Its tag says which.
const (
	nameSurrogate = 0x20000000 // the bit of every tag that stands for another name

	tagAppAlias = 0x8000001b
	tagSocket   = 0x80000023 // then WSL's pipes and its two sorts of device
	tagLastWSL  = 0x80000026
)

// reparseTag returns zero for what is no reparse point.
func reparseTag(h windows.Handle, file *windows.ByHandleFileInformation) (uint32, error) {
	if file.FileAttributes&windows.FILE_ATTRIBUTE_REPARSE_POINT == 0 {
		return 0, nil
	}
	var info struct{ attributes, tag uint32 } // FILE_ATTRIBUTE_TAG_INFO
	err := windows.GetFileInformationByHandleEx(h, windows.FileAttributeTagInfo, (*byte)(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
	return info.tag, err
}

// classify describes a path by its attributes and tag. The modes are those that would be usual on another system.
func classify(attributes, tag uint32) Info {
	isDir := attributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0
	switch {
	case tag == windows.IO_REPARSE_TAG_MOUNT_POINT:
		return Info{Kind: events.Link, Link: Junction}
	case tag == windows.IO_REPARSE_TAG_SYMLINK && isDir:
		return Info{Kind: events.Link, Link: FolderLink}
	case tag == windows.IO_REPARSE_TAG_SYMLINK:
		return Info{Kind: events.Link}
	case tag&nameSurrogate != 0, tag == tagAppAlias, tagSocket <= tag && tag <= tagLastWSL:
		return Info{Kind: events.Special}
	case isDir:
		return Info{Kind: events.Dir, Mode: 0o755}
	case attributes&windows.FILE_ATTRIBUTE_READONLY != 0:
		return Info{Kind: events.File, Mode: 0o444}
	}
	return Info{Kind: events.File, Mode: 0o644}
}

// basicInfo is FILE_BASIC_INFO. Windows refuses one that is not on a boundary of 8 bytes, and a Filetime needs only 4.
type basicInfo struct {
	_                               [0]uint64
	created, read, written, changed windows.Filetime
	attributes, _                   uint32
}

func handleInfo(h windows.Handle) (Info, error) {
	var file windows.ByHandleFileInformation
	var basic basicInfo
	err := cmp.Or(
		windows.GetFileInformationByHandle(h, &file),
		windows.GetFileInformationByHandleEx(h, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic))),
	)
	tag, tagErr := reparseTag(h, &file)
	info := classify(file.FileAttributes, tag)
	info.Size = int64(file.FileSizeHigh)<<32 | int64(file.FileSizeLow)
	info.Mtime, info.Ctime = basic.written.Nanoseconds(), basic.changed.Nanoseconds()
	info.Inode, info.Device = uint64(file.FileIndexHigh)<<32|uint64(file.FileIndexLow), uint64(file.VolumeSerialNumber)
	info.Shared = info.Kind == events.File && file.NumberOfLinks > 1
	if basic.changed == (windows.Filetime{}) { // FAT keeps no such time
		info.Ctime = info.Mtime
	}
	return info, cmp.Or(err, tagErr)
}

// throughFilter returns h, or in its place a handle that reads the same file's real content. A deduplicated
// or cloud file that is opened as a reparse point may be read without its driver, and then gives zeros.
func throughFilter(h windows.Handle, path string) (windows.Handle, error) {
	var file windows.ByHandleFileInformation
	if windows.GetFileInformationByHandle(h, &file) == nil && file.FileAttributes&windows.FILE_ATTRIBUTE_REPARSE_POINT == 0 {
		return h, nil
	}
	raw, err := handleInfo(h)
	if err == nil && raw.Kind != events.File {
		return h, nil
	}
	defer func() { _ = windows.CloseHandle(h) }()
	if err != nil {
		return 0, pathError("open", path, err)
	}
	filtered, err := createFile(path, windows.GENERIC_READ, shareAll, 0)
	if err != nil {
		return 0, err
	}
	if now, err := handleInfo(filtered); err != nil || now.Device != raw.Device || now.Inode != raw.Inode {
		_ = windows.CloseHandle(filtered) // a link may have taken its place
		return 0, pathError("open", path, cmp.Or(err, error(windows.ERROR_FILE_NOT_FOUND)))
	}
	return filtered, nil
}

// makeLink does not use os.Symlink, which looks at the target to choose the sort.
func makeLink(target, path string, sort uint32) error {
	if sort == Junction {
		return makeJunction(target, path)
	}
	to, toErr := windows.UTF16PtrFromString(target)
	name, err := windows.UTF16PtrFromString(path)
	if err = cmp.Or(toErr, err); err != nil {
		return err
	}
	flags := uint32(2) // SYMBOLIC_LINK_FLAG_ALLOW_UNPRIVILEGED_CREATE
	if sort == FolderLink {
		flags |= windows.SYMBOLIC_LINK_FLAG_DIRECTORY
	}
	return windows.CreateSymbolicLink(name, to, flags)
}

// makeJunction needs no privilege, unlike a symbolic link.
func makeJunction(target, path string) error {
	data, err := junctionData(target)
	if err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil {
		return errors.Unwrap(err)
	}
	h, err := openHandle(path, windows.GENERIC_WRITE, shareAll)
	if err == nil {
		err = windows.DeviceIoControl(h, windows.FSCTL_SET_REPARSE_POINT, &data[0], uint32(len(data)), nil, 0, new(uint32), nil)
		_ = windows.CloseHandle(h)
	}
	if err != nil {
		_ = os.Remove(path)
	}
	return err
}

// junctionData returns the REPARSE_DATA_BUFFER of a mount point: the tag, the length of what follows
// the header, the offset and length of the kernel's name for the target and of the one shown, and both names.
func junctionData(target string) ([]byte, error) {
	kernel, kernelErr := windows.UTF16FromString(`\??\` + strings.TrimPrefix(target, `\\?\`))
	shown, err := windows.UTF16FromString(target)
	if err = cmp.Or(kernelErr, err); err != nil {
		return nil, err
	}
	k, s := 2*len(kernel), 2*len(shown) // each with its NUL
	if 16+k+s > windows.MAXIMUM_REPARSE_DATA_BUFFER_SIZE {
		return nil, windows.ERROR_FILENAME_EXCED_RANGE
	}
	words := append([]uint16{uint16(8 + k + s), 0, 0, uint16(k - 2), uint16(k), uint16(s - 2)}, append(kernel, shown...)...)
	return binary.Append(binary.LittleEndian.AppendUint32(nil, windows.IO_REPARSE_TAG_MOUNT_POINT), binary.LittleEndian, words)
}

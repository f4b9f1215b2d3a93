package tree

import (
	"crypto/sha1"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// Scan reads a directory on disk, leaving out empty directories as git does. It reads no file
// that is unchanged since the earlier scan, which may be nil.
func Scan(root string, earlier *Dir) (*Dir, error) {
	return scanner{hashContent: true}.root(root, earlier)
}

// Survey is Scan for a single look at a checkout: it opens no file, so its hashes say nothing of
// content, and it takes a directory with a .git of its own for a submodule.
func Survey(root string) (*Dir, error) { return scanner{}.root(root, nil) }

type scanner struct {
	hashContent bool
	started     time.Time
}

func (s scanner) root(root string, earlier *Dir) (dir *Dir, err error) {
	// What vanishes during a scan may be the whole directory, so the scan starts again and
	// never goes on without it.
	for range 3 {
		var resolved string
		if resolved, err = filepath.EvalSymlinks(root); err != nil {
			return nil, err
		}
		s.started = time.Now()
		if dir, err = s.dir(resolved, earlier); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, ErrChanged) {
			break
		}
	}
	return dir, err
}

func (s scanner) dir(where string, earlier *Dir) (*Dir, error) {
	listing, err := os.ReadDir(where)
	if err != nil {
		return nil, err
	}
	disk := &folder{path: where, stamps: map[string]stamp{}, verify: s.hashContent}
	var entries []Entry
	var targets map[string]string
	for _, item := range listing {
		entry := Entry{Name: item.Name()}
		switch {
		case Ignored(entry.Name):
			continue
		case item.IsDir():
			was, _ := earlier.Entry(entry.Name)
			if entry.Dir, err = s.dir(disk.file(entry), was.Dir); err == nil && entry.Dir.Files > 0 {
				entry.Kind, entry.Hash = s.kindOf(disk.file(entry)), entry.Dir.Hash
			}
		case item.Type() == fs.ModeSymlink:
			if targets == nil {
				targets = map[string]string{}
			}
			targets[entry.Name], err = os.Readlink(disk.file(entry))
			entry.Kind, entry.Hash = Symlink, hashText(targets[entry.Name])
		case item.Type().IsRegular():
			entry, err = s.file(disk, entry, earlier)
		}
		if err != nil {
			return nil, err
		}
		if entry.Kind != 0 {
			entries = append(entries, entry)
		}
	}
	dir := NewDir(entries, targets, disk)
	return dir, dir.CheckLimits()
}

func (s scanner) kindOf(dir string) Kind {
	if !s.hashContent && unix.Access(filepath.Join(dir, ".git"), unix.F_OK) == nil {
		return Foreign
	}
	return Directory
}

func (s scanner) file(disk *folder, entry Entry, earlier *Dir) (Entry, error) {
	var stat unix.Stat_t
	if err := unix.Lstat(disk.file(entry), &stat); err != nil {
		return entry, &fs.PathError{Op: "stat", Path: disk.file(entry), Err: err}
	}
	changed := time.Unix(stat.Ctim.Unix())
	// A file system's clock may tick only every two seconds: a file that fresh can change again
	// and keep its stamp.
	now := stamp{size: stat.Size, changed: changed.UnixNano(), inode: stat.Ino, settled: s.started.Sub(changed) > 2*time.Second}
	disk.stamps[entry.Name] = now
	entry.Kind = File
	if stat.Mode&unix.S_IXUSR != 0 {
		entry.Kind = Executable
	}
	if !s.hashContent {
		entry.Hash = hashText(disk.file(entry))
		return entry, nil
	}
	if was, found := earlier.Entry(entry.Name); found {
		if before, scanned := earlier.Blobs.(*folder); scanned && now.settled && before.stamps[entry.Name] == now {
			entry.Hash = was.Hash
			return entry, nil
		}
	}
	file, err := os.Open(disk.file(entry))
	if err != nil {
		return entry, err
	}
	defer file.Close()
	sum := blobHasher(now.size)
	size, err := io.Copy(sum, file)
	if err == nil && size != now.size {
		err = fmt.Errorf("%s %w", file.Name(), ErrChanged)
	}
	entry.Hash = Hash(sum.Sum(nil))
	return entry, err
}

func blobHasher(size int64) hash.Hash {
	sum := sha1.New()
	fmt.Fprintf(sum, "blob %d\x00", size)
	return sum
}

func hashText(text string) Hash {
	sum := blobHasher(int64(len(text)))
	sum.Write([]byte(text))
	return Hash(sum.Sum(nil))
}

package backups

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"driftless/internal/stack"
)

// entry is one copy of a snapshot, as far as its name tells. The name holds all that retention and
// a listing need, so neither opens a file or needs a key.
type entry struct {
	// key is where the copy is, which after a move is not yet where its stack's copies belong.
	key       string
	stack     stack.ID
	id        stack.SnapshotID
	time      time.Time
	cause     stack.SnapshotCause
	serial    uint64
	resources int
	// lineage is a digest of the state's lineage.
	lineage   string
	encrypted bool
}

const idTime = "20060102T150405.000Z"

var entryName = regexp.MustCompile(`^((\d{8}T\d{6}\.\d{3}Z)-[0-9a-f]{4})\.([a-z_]+)\.s(\d+)\.r(\d+)\.l([0-9a-f]{8})\.tar\.gz(\.age)?$`)

// newID sorts by time. Its random end keeps apart the snapshots of two stacks that a move merges.
func newID(at time.Time) stack.SnapshotID {
	var random [2]byte
	_, _ = rand.Read(random[:]) // It never fails.
	return stack.SnapshotID(fmt.Sprintf("%s-%x", at.UTC().Format(idTime), random))
}

func entryOf(snap stack.Snapshot) entry {
	lineage := sha256.Sum256([]byte(snap.Lineage))
	e := entry{id: snap.ID, time: snap.Time, cause: snap.Cause, serial: snap.Serial, resources: snap.Resources, lineage: fmt.Sprintf("%x", lineage[:4])}
	return e.as(snap.Stack, snap.Sealed)
}

// as is the entry of the same snapshot among a stack's copies, encrypted or not.
func (e entry) as(id stack.ID, encrypted bool) entry {
	e.stack, e.encrypted = id, encrypted
	e.key = fmt.Sprintf("%s/%s.%s.s%d.r%d.l%s.tar.gz", stackFolder(id), e.id, e.cause, e.serial, e.resources, e.lineage)
	if encrypted {
		e.key += ".age"
	}
	return e
}

// parseKey reports false for a file that is not a snapshot.
func parseKey(key string) (entry, bool) {
	name := entryName.FindStringSubmatch(path.Base(key))
	if name == nil {
		return entry{}, false
	}
	id, errID := url.PathUnescape(path.Dir(key))
	at, errTime := time.Parse(idTime, name[2])
	serial, errSerial := strconv.ParseUint(name[4], 10, 64)
	resources, errResources := strconv.Atoi(name[5])
	return entry{
		key: key, stack: stack.ID(id), id: stack.SnapshotID(name[1]), time: at, cause: stack.SnapshotCause(name[3]),
		serial: serial, resources: resources, lineage: name[6], encrypted: name[7] != "",
	}, path.Dir(key) != "." && cmp.Or(errID, errTime, errSerial, errResources) == nil
}

// unsafeInKey is what a file system or a bucket may refuse, or would take for a way out of the folder.
// Capitals count, for on some file systems "Prod" and "prod" would share a folder.
var unsafeInKey = regexp.MustCompile(`^[./]|[./]$|/[./]+|[^\p{Ll}\p{Lo}\pN\pM_./-]`)

// stackFolder is the stack's ID as a path that people can read, and from which the ID can be told.
func stackFolder(id stack.ID) string {
	return unsafeInKey.ReplaceAllStringFunc(string(id), func(unsafe string) string {
		var escaped strings.Builder
		for _, b := range []byte(unsafe) {
			fmt.Fprintf(&escaped, "%%%02X", b)
		}
		return escaped.String()
	})
}

// outline is what is known of the snapshot without reading it.
func (e entry) outline() stack.Snapshot {
	return stack.Snapshot{ID: e.id, Stack: e.stack, Time: e.time, Cause: e.cause, Serial: e.serial, Resources: e.resources}
}

func newestFirst(a, b entry) int { return cmp.Compare(b.id, a.id) }

// find looks for a snapshot among entries that are newest first.
func find(entries []entry, id stack.SnapshotID) (entry, bool) {
	i, found := slices.BinarySearchFunc(entries, entry{id: id}, newestFirst)
	if !found {
		return entry{}, false
	}
	return entries[i], true
}

// union has one entry for each snapshot, newest first, preferring those of a.
func union(a, b []entry) []entry {
	all := slices.Concat(a, b)
	slices.SortStableFunc(all, newestFirst)
	return slices.CompactFunc(all, func(x, y entry) bool { return x.id == y.id })
}

// without returns the entries whose snapshots are not among others, which are newest first.
func without(entries, others []entry) []entry {
	var rest []entry
	for _, e := range entries {
		if _, found := find(others, e.id); !found {
			rest = append(rest, e)
		}
	}
	return rest
}

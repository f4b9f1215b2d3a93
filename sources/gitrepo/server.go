package gitrepo

import (
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
)

// Head is the ref that stands for the remote's default branch.
const Head = "HEAD"

// session is one conversation with git-upload-pack, over HTTP or over a stream.
type session interface {
	AdvertisedReferencesContext(context.Context) (*packp.AdvRefs, error)
	UploadPack(context.Context, *packp.UploadPackRequest) (*packp.UploadPackResponse, error)
	Close() error
}

// server is a remote that has listed its refs, and can be asked for one pack.
type server struct {
	session session
	refs    *packp.AdvRefs
	// negotiated is whether it has been told of commits that it need not send.
	negotiated bool
}

// target is what a ref comes to.
type target struct {
	// want is the object to ask for, which may be a tag. If it is zero the server does not offer
	// the commit by itself, and everything must be fetched to look for it.
	want plumbing.Hash
	// commit is the commit's hash, unless only a prefix of it is known.
	commit plumbing.Hash
	prefix string
	// history asks for all of its ancestors, and whole for what the store holds already too.
	history, whole bool
}

var shortHash = regexp.MustCompile(`^[0-9a-fA-F]{7,39}$`)

func (s *server) resolve(ref string) (target, error) {
	if plumbing.IsHash(ref) {
		pinned := target{commit: plumbing.NewHash(ref)}
		listed := slices.Contains(slices.Collect(maps.Values(s.refs.References)), pinned.commit)
		if listed || s.refs.Capabilities.Supports(capability.AllowReachableSHA1InWant) {
			pinned.want = pinned.commit
		}
		return pinned, nil
	}
	if ref == Head && s.refs.Head != nil {
		return target{want: *s.refs.Head, commit: *s.refs.Head}, nil
	}
	var found target
	for _, name := range []string{ref, "refs/heads/" + ref, "refs/tags/" + ref} {
		want, listed := s.refs.References[name]
		if !listed {
			continue
		}
		commit, annotated := s.refs.Peeled[name]
		if !annotated {
			commit = want
		}
		// Preferring either would let whoever may push a tag stand in for a protected branch, or the reverse.
		if !found.commit.IsZero() && found.commit != commit {
			return found, fmt.Errorf("%q is both a branch and a tag; write refs/heads/%[1]s or refs/tags/%[1]s", ref)
		}
		found = target{want: want, commit: commit}
	}
	switch {
	case !found.commit.IsZero():
		return found, nil
	case shortHash.MatchString(ref):
		return target{prefix: strings.ToLower(ref)}, nil
	}
	return found, noSuchRef(ref)
}

func noSuchRef(ref string) error {
	return fmt.Errorf("the repository has no branch, tag or commit %q; push it, or name another ref", ref)
}

// defaultBranch is the branch that HEAD names, or Head if it names none.
func (s *server) defaultBranch() string {
	for _, symref := range s.refs.Capabilities.Get(capability.SymRef) {
		if branch, found := strings.CutPrefix(symref, Head+":"); found {
			return branch
		}
	}
	return Head
}

// download adds to the store a pack that completes the target.
func (s *server) download(ctx context.Context, t target, into *store, dir string) error {
	request := s.request(t, into.index)
	s.negotiated = len(request.Haves) > 0
	response, err := s.session.UploadPack(ctx, request)
	if err != nil {
		return err
	}
	defer response.Close()
	var pack io.Reader = response
	if request.Capabilities.Supports(capability.Sideband64k) {
		pack = sideband.NewDemuxer(sideband.Sideband64k, response)
	}
	if err := into.add(dir, pack); err != nil {
		return err
	}
	for _, shallow := range response.Shallows {
		into.index.Shallows = append(into.index.Shallows, shallow.String())
	}
	return nil
}

// request asks for no history in a first clone, and after that for what the store lacks.
func (s *server) request(t target, held index) *packp.UploadPackRequest {
	request := packp.NewUploadPackRequest()
	// Azure DevOps and CodeCommit insist on multi_ack_detailed. Every server has it, and go-git
	// reads its answers, but hides it from what an HTTP server offers. Thin packs it cannot read.
	_ = request.Capabilities.Set(capability.MultiACKDetailed) // Set fails only on a capability's arguments.
	for _, wanted := range []capability.Capability{capability.Sideband64k, capability.OFSDelta, capability.NoProgress, capability.Shallow} {
		if s.refs.Capabilities.Supports(wanted) {
			_ = request.Capabilities.Set(wanted)
		}
	}
	if t.want.IsZero() {
		for name, hash := range s.refs.References {
			if name := plumbing.ReferenceName(name); name.IsBranch() || name.IsTag() {
				request.Wants = append(request.Wants, hash)
			}
		}
		return request
	}
	if t.whole {
		held = index{}
	}
	request.Wants, request.Haves, request.Shallows = []plumbing.Hash{t.want}, hashes(held.Tips), hashes(held.Shallows)
	if len(held.Tips) == 0 && !t.history && request.Capabilities.Supports(capability.Shallow) {
		request.Depth = packp.DepthCommits(1)
	}
	return request
}

func hashes(texts []string) []plumbing.Hash {
	all := make([]plumbing.Hash, len(texts))
	for i, text := range texts {
		all[i] = plumbing.NewHash(text)
	}
	return all
}

package sample

import (
	"net/http"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/server"
)

// forge serves a repository by git's HTTP protocol, for reading. A path as the source's URL would
// need the git program.
func forge(gitDir string) http.Handler {
	git := server.NewServer(server.NewFilesystemLoader(osfs.New(gitDir)))
	mux := http.NewServeMux()
	handle := func(pattern, answer string, serve func(transport.UploadPackSession, http.ResponseWriter, *http.Request) error) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/x-git-upload-pack-"+answer)
			session, err := git.NewUploadPackSession(&transport.Endpoint{}, nil)
			if err == nil {
				err = serve(session, w, r)
			}
			if err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
			}
		})
	}
	handle("GET /demo.git/info/refs", "advertisement", advertise)
	handle("POST /demo.git/git-upload-pack", "result", upload)
	return mux
}

func advertise(session transport.UploadPackSession, w http.ResponseWriter, r *http.Request) error {
	refs, err := session.AdvertisedReferencesContext(r.Context())
	if err != nil {
		return err
	}
	refs.Prefix = [][]byte{[]byte("# service=git-upload-pack"), pktline.Flush}
	return refs.Encode(w)
}

func upload(session transport.UploadPackSession, w http.ResponseWriter, r *http.Request) error {
	request := packp.NewUploadPackRequest()
	if err := request.Decode(r.Body); err != nil {
		return err
	}
	// go-git's server refuses it. It changes nothing here, where every answer is the whole pack.
	request.Capabilities.Delete(capability.MultiACKDetailed)
	pack, err := session.UploadPack(r.Context(), request)
	if err != nil {
		return err
	}
	return pack.Encode(w)
}

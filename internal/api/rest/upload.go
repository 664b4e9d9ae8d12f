package rest

import (
	"io"
	"mime"
	"net/http"
	"path"
	"time"

	"odin-computerd/internal/access"
	"odin-computerd/internal/api/httpjson"
	"odin-computerd/internal/api/load"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/files"
	"odin-computerd/internal/wire"
)

// drainTimeout is how long a refused upload is read on.
const drainTimeout = 5 * time.Second

type uploadReply struct {
	files.Uploaded
	Path string `json:"path" doc:"In the sandbox"`
}

func (h fileHandlers) upload(w http.ResponseWriter, r *http.Request) {
	h.receiveUpload(w, r, callerInPath(r))
}

func (o Options) receiveUpload(w http.ResponseWriter, r *http.Request, caller access.Caller) {
	var body io.Reader = deadlineReader{r.Body, http.NewResponseController(w).SetReadDeadline}
	size := r.ContentLength
	mediaType, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if mediaType == "multipart/form-data" {
		body = newFormFile(body, parameters["boundary"])
		size = -1
	}
	uploaded, err := o.Daemon.Files.Upload(caller, pathParameter(r, "*"), size, uploadBody{body})
	if err != nil {
		refuseUpload(w, r, err)
		return
	}
	httpjson.Respond(w, uploadReply{uploaded, path.Join(wire.UploadsFolder, uploaded.Name)})
}

// refuseUpload sends the reason first, for a sender that waits for it, and then lets one that does not finish.
func refuseUpload(w http.ResponseWriter, r *http.Request, err error) {
	connection := http.NewResponseController(w)
	_ = connection.EnableFullDuplex()
	w.Header().Set("Connection", "close")
	httpjson.Fail(w, r, err)
	_ = connection.Flush()
	_ = connection.SetReadDeadline(time.Now().Add(drainTimeout))
	_, _ = io.Copy(io.Discard, r.Body)
}

// uploadBody marks its failures as the sender's, to tell them from the disk's.
type uploadBody struct{ io.Reader }

func (u uploadBody) Read(into []byte) (int, error) {
	count, err := u.Reader.Read(into)
	if err != io.EOF && fault.Is(err, fault.Internal) { //nolint:errorlint // a wrapped EOF is a form cut short
		err = fault.New(fault.InvalidArgument, "the file did not arrive whole: %v", err).
			WithRemedy("Send it again. Nothing of it was kept.")
	}
	return count, err
}

func (h fileHandlers) deleteUpload(w http.ResponseWriter, r *http.Request) error {
	return h.removeUpload(w, r, callerInPath(r))
}

func (o Options) removeUpload(w http.ResponseWriter, r *http.Request, caller access.Caller) error {
	if err := o.Daemon.Files.DeleteUpload(caller, pathParameter(r, "*")); err != nil {
		return err
	}
	httpjson.Respond(w, struct{}{})
	return nil
}

// deadlineReader moves a connection's deadline on at each read.
type deadlineReader struct {
	io.Reader
	setDeadline func(time.Time) error
}

func (d deadlineReader) Read(into []byte) (int, error) {
	_ = d.setDeadline(time.Now().Add(load.StallTimeout)) // fails only on a writer that is no connection
	return d.Reader.Read(into)
}

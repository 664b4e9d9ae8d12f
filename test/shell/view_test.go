package shell_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/image/bmp"

	"odin-computerd/test/rig"
)

func put(c rig.Client, path string, content []byte) {
	c.T.Helper()
	sh(c, fmt.Sprintf("base64 -d >%s <<<'%s'", quoted(path), base64.StdEncoding.EncodeToString(content)))
}

func TestViewNumbersLines(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	sh(d.Client, `printf 'one\n\ttwo 世界\n\nfour' >text; : >empty; printf 'a\r\nb\r\n' >dos
printf 'caf\351\n' >latin; echo 'GIF89a' >word; echo home >~/own`)
	for _, c := range []struct {
		path      string
		viewRange any
		want      string
	}{
		{"text", nil, "     1\tone\n     2\t\ttwo 世界\n     3\t\n     4\tfour\n"},
		{"/workspace/text", []int{2, 3}, "     2\t\ttwo 世界\n     3\t\n"},
		{"text", "[4, -1]", "     4\tfour\n"},
		{"text", []int{4, 99}, "     4\tfour\n"},
		{"empty", nil, "[the file is empty]"},
		{"word", nil, "     1\tGIF89a\n"},
		{"~/own", nil, "     1\thome\n"},
		{"dos", nil, "     1\ta\n     2\tb\n[lines end in CRLF, which str_replace needs as \\r\\n]\n"},
		{"latin", nil, "     1\tcaf\uFFFD\n[the file is not UTF-8: each \uFFFD stands for a byte that str_replace cannot match]\n"},
	} {
		rig.Equal(t, c.path, done(d.Client, "view", obj{"path": c.path, "view_range": c.viewRange}), c.want)
	}
	refused(d.Client, "view", obj{"path": "text", "view_range": []int{5, 6}}, "invalid_argument", "last line is 4")
	for _, bad := range [][]int{{0, 2}, {3, 2}, {1}, {1, 2, 3}, {1, -2}} {
		refused(d.Client, "view", obj{"path": "text", "view_range": bad}, "invalid_argument", "view_range")
	}
	refused(d.Client, "view", obj{"path": "absent"}, "not_found")
}

func TestViewIsBoundedAndNeverHangs(t *testing.T) {
	d := rig.Serve(t, obj{"workspace_size": "4096GiB"})
	sh(d.Client, `seq 2000000 >many; { printf a; yes é | head -5000000 | tr -d '\n'; printf '\nnext\n'; } >wide
seq 5000 >sparse; truncate -s 4000G sparse
mkfifo pipe; ln -s pipe link; ln -s loop loop; printf '%%PDF-1.4\n' >paper; mkdir crowd; cd crowd; touch $(seq 3000)`)
	page := done(d.Client, "view", obj{"path": "many"})
	next, _ := strconv.Atoi(regexp.MustCompile(`view_range \[(\d+), -1\]`).FindStringSubmatch(page)[1])
	rig.Contains(t, page, fmt.Sprintf("\t%d\n[truncated", next-1))
	rig.Equal(t, "the last line", done(d.Client, "view", obj{"path": "many", "view_range": []int{2_000_000, -1}}), "2000000\t2000000\n")
	rig.Equal(t, "a long line", done(d.Client, "view", obj{"path": "wide"}),
		"     1\ta"+strings.Repeat("é", 999)+" [line truncated: 9998002 more bytes]\n     2\tnext\n")
	for _, path := range []string{"many", "sparse", "crowd", "/usr/share"} {
		if shown := done(d.Client, "view", obj{"path": path}); len(shown) > 31_000 || !strings.Contains(shown, "[truncated") {
			t.Fatalf("%s: %d bytes", path, len(shown))
		}
	}
	refused(d.Client, "view", obj{"path": "sparse", "view_range": []int{6000, -1}}, "too_large")
	rig.Contains(t, done(d.Client, "view", obj{"path": "/bin/bash"}), "binary file")
	rig.Contains(t, done(d.Client, "view", obj{"path": "paper"}), "binary file (application/pdf)")
	for path, kind := range map[string]string{
		"pipe": "named pipe", "link": "named pipe", "/dev/zero": "device",
		"/dev/ptmx": "device", "/dev/stdin": "", "loop": "symbolic links",
	} {
		refused(d.Client, "view", obj{"path": path}, "invalid_argument", kind)
		refused(d.Client, "create_file", obj{"path": path, "file_text": "x"}, "invalid_argument", kind)
		refused(d.Client, "str_replace", obj{"path": path, "old_str": "x", "new_str": "y"}, "invalid_argument", kind)
	}
}

func TestViewListsAFolder(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	sh(d.Client, `mkdir -p top/{.git,src/deep,void}; cd top; touch .git/HEAD src/deep/far $'two\nlines'
echo 1234 >src/a.go; ln -s /usr out; mkfifo pipe`)
	_, rows, _ := strings.Cut(done(d.Client, "view", obj{"path": "top"}), "\n")
	rig.Equal(t, "the rows", rows, ".git/\nout -> /usr\npipe\tnamed pipe\nsrc/\nsrc/a.go\t5\nsrc/deep/\n\"two\\nlines\"\t0\nvoid/\n")
	rig.Contains(t, done(d.Client, "view", obj{"path": "top/void/"}), "empty folder")
}

// flag is red on the left and blue on the right.
func flag(t *testing.T, width, height int, encode func(io.Writer, image.Image) error) []byte {
	picture := image.NewPaletted(image.Rect(0, 0, width, height), color.Palette{color.RGBA{R: 255, A: 255}, color.RGBA{B: 255, A: 255}})
	draw.Draw(picture, image.Rect(width/2, 0, width, height), image.NewUniform(picture.Palette[1]), image.Point{}, draw.Src)
	var file bytes.Buffer
	rig.Must(t, encode(&file, picture))
	return file.Bytes()
}

func TestViewReturnsImagesWithinThePictureLimits(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, obj{"max_image_edge": 800})
	asJPEG := func(w io.Writer, picture image.Image) error { return jpeg.Encode(w, picture, nil) }
	asGIF := func(w io.Writer, picture image.Image) error { return gif.Encode(w, picture, nil) }
	small := flag(t, 40, 20, png.Encode)
	for name, c := range map[string]struct {
		file []byte
		want [3]any
	}{
		"no extension": {small, [3]any{"image/png", 40, 20}},
		"large.png":    {flag(t, 3200, 1600, png.Encode), [3]any{"image/png", 800, 400}},
		"large.jpg":    {flag(t, 1000, 2000, asJPEG), [3]any{"image/jpeg", 400, 800}},
		"odd.gif":      {flag(t, 33, 7, asGIF), [3]any{"image/png", 33, 7}},
		"thin.bmp":     {flag(t, 8000, 1, bmp.Encode), [3]any{"image/png", 800, 1}},
	} {
		put(d.Client, name, c.file)
		r := d.Tool("view", obj{"path": name})
		rig.Equal(t, name, [3]any{r.Image.MediaType, r.Width, r.Height}, c.want)
		red, _, _, _ := r.Picture(t).At(r.Width/4, r.Height/2).RGBA()
		_, _, blue, _ := r.Picture(t).At(r.Width*3/4, r.Height/2).RGBA()
		rig.Equal(t, name+" has its colours", min(red, blue) > 0xf000, true)
	}

	put(d.Client, "cut.png", small[:len(small)-30])
	refused(d.Client, "view", obj{"path": "cut.png"}, "invalid_argument", "cannot be decoded")
	const headerAt, checksumAt = 12, 29
	binary.BigEndian.PutUint64(small[headerAt+4:], 30_000<<32|30_000)
	binary.BigEndian.PutUint32(small[checksumAt:], crc32.ChecksumIEEE(small[headerAt:checksumAt]))
	put(d.Client, "huge.png", small)
	refused(d.Client, "view", obj{"path": "huge.png"}, "too_large", "30000×30000")
}

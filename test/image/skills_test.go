//go:build qualify

package image_test

import (
	"regexp"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

var (
	codeBlock   = regexp.MustCompile("(?s)```bash\n(.*?)```")
	usableSkill = regexp.MustCompile(`(?m)^- (/mnt/skills/public/(\w+)/SKILL.md): `)
)

// results has, for each skill, commands that run in the outputs after its guide was followed, and what each must print.
var results = map[string]map[string]string{
	"docx": {
		"pdftotext /tmp/check/report-revised.pdf - | grep -E 'Sales in|Page|1,200' | sort": "" +
			"1,200\nPage 1\nSales in Zürich and 東京 grew by 15% in the second quarter.",
		`python3 -c 'import docx; print([r.text for r in docx.Document("report-revised.docx").paragraphs[2].runs if r.bold])'`: "" +
			"['15% in the second']",
		"pdfinfo /tmp/check/report-revised.pdf | grep -o A4": "A4",
	},
	"xlsx": {
		"unzip -p orders.xlsx xl/worksheets/sheet1.xml | grep -o 'SUM(F2:F3)</f><v>[0-9.]*'":         "SUM(F2:F3)</f><v>27.5",
		"unzip -p orders-revised.xlsx xl/worksheets/sheet1.xml | grep -o 'SUM(F2:F3)</f><v>[0-9.]*'": "SUM(F2:F3)</f><v>32.5",
		"unzip -p orders-revised.xlsx xl/sharedStrings.xml | grep -oE '007|Café crème'":              "007\nCafé crème",
		"unzip -p orders-revised.xlsx xl/charts/chart1.xml | grep -o 'Amount by item'":               "Amount by item",
	},
	"pptx": {
		"pdftotext /tmp/check/review-revised.pdf - | grep -oE 'Zürich|1[25]%|Next steps'":  "Zürich\n15%\n15%\nNext steps",
		"ls /tmp/check/slide-*.png | wc -l":                                                "5",
		"unzip -p review.pptx ppt/slides/slide2.xml | grep -oE 'type=\"title\"|lvl=\"1\"'": "type=\"title\"\nlvl=\"1\"",
		"unzip -p review.pptx ppt/slides/slide3.xml | grep -o '<a:tr ' | wc -l":            "3",
		"unzip -p review.pptx ppt/slides/slide4.xml | grep -o 'Sales rise in each month'":  "Sales rise in each month",
		"unzip -p review-revised.pptx 'ppt/notesSlides/*.xml' | grep -o 'Thank the team'":  "Thank the team",
	},
	"pdf": {
		"pdftotext invoice.pdf - | grep For": "For Müller & Söhne, Łódź and 東京",

		"pdfinfo invoice.pdf | grep -o A4":                                                                 "A4",
		"pdftotext merged.pdf - | grep -oE 'Terms|Invoice 17'":                                             "Terms\nInvoice 17\nTerms",
		"pdfinfo merged.pdf | grep rot | tr -s ' '":                                                        "Page rot: 90",
		"pdftotext -q form-filled.pdf - | grep -o 'Zoë Müller'":                                            "Zoë Müller",
		`python3 -c 'import pypdf; print(pypdf.PdfReader("form-filled.pdf").get_fields()["agree"].value)'`: "/Yes",
	},
	"charts": {
		"file -b trend.png totals.png | cut -d, -f2":              "1200 x 675\n 1200 x 675",
		"grep -oE '<!-- (Feb 2026|Zürich grows.*) -->' trend.svg": "<!-- Feb 2026 -->\n<!-- Zürich grows while 東京 shrinks -->",
	},
}

// TestQualifyOurSkills does what a model would: it finds each guide in the list, reads it, and runs its code blocks in their order.
func TestQualifyOurSkills(t *testing.T) {
	image := inLab(t, "full")
	if image == "" {
		return
	}
	d := serve(t, obj{"image": image})
	offered := usableSkill.FindAllStringSubmatch(d.Bash("cat ~/README.md"), -1)
	d.Session("stop")
	rig.Equal(t, "the skills on offer", len(offered), len(results))
	for _, skill := range offered {
		t.Run(skill[2], func(t *testing.T) {
			c := d.With("X-Chat-Id", skill[2])
			c.T = t
			defer c.Session("stop")
			for _, block := range codeBlock.FindAllStringSubmatch(c.Bash("cat "+skill[1]), -1) {
				printed := c.Tool("bash_tool", obj{"command": "set -e\n" + block[1] + `echo "status $?"`, "timeout_s": 300}).Output
				if !strings.HasSuffix(strings.TrimSpace(printed), "status 0") || strings.Contains(printed, "Warning:") {
					t.Fatalf("%s\nprinted:\n%s", block[1], printed)
				}
			}
			rig.Equal(t, "the skill has checks", len(results[skill[2]]) > 0, true)
			for command, want := range results[skill[2]] {
				if got := c.Bash("cd /mnt/user-data/outputs; " + command); got != want {
					t.Errorf("%s:\n got %q\nwant %q", command, got, want)
				}
			}
		})
	}
}

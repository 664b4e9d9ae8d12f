package api

import (
	"context"
	"reflect"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"odin-computerd/internal/action"
	"odin-computerd/internal/session"
)

const bashDescription = `Run a bash command in this chat's Linux sandbox, the machine whose desktop the computer tools show. It is not the user's computer. The first call starts it, and it ends after expires_in_s seconds.
Each call is a new shell in /workspace: files stay, but cd and variables do not. There is no root, terminal or standard input, so use non-interactive flags. There is no network, except through $https_proxy to hosts that the operator allows.
The user's files are in /mnt/user-data/uploads (read-only). Save what the user should get in /mnt/user-data/outputs, which is /workspace/exports.
Returns output (stdout and stderr together; of over 30,000 bytes, the head and the tail) and exit_code.
At timeout_s the command is killed with all that it started. Put servers and long jobs in the background, where they keep running: COMMAND >/tmp/log 2>&1 &
A graphical program appears on the desktop; start it in the background too: mousepad notes.txt &
While the session is paused, all that you started here is frozen, so open an application that the user may need to take over with computer_session launch.
Never use the shell to send input that computer_act refused or left uncertain.`

const viewDescription = `Look at a file or folder in this chat's Linux sandbox, where bash_tool runs. To see the screen, use computer_observe instead.
A text file comes with line numbers, which are not part of it, up to 30,000 bytes a call; view_range gives any other part.
A folder is listed two levels deep. A PNG, JPEG, GIF, WebP or BMP file is returned as a picture. Other binary files, such as PDF, are only named: convert them with bash_tool.
The user's files are in /mnt/user-data/uploads.`

const createDescription = `Write a text file in this chat's Linux sandbox, where bash_tool runs, with exactly the given content as UTF-8. It makes missing folders, and overwrites an existing file.
Work under /workspace. Save what the user should get in /mnt/user-data/outputs. To change part of a file, use str_replace.`

const replaceDescription = `Change one place in a file in this chat's Linux sandbox, where bash_tool runs. old_str must occur exactly once, character for character, with its whitespace and line endings and without view's line numbers. Otherwise nothing is changed, and the error says why.
The rest of the file stays byte for byte. Returns the changed lines.`

var workspaceTools = []tool{
	workspaceTool[session.BashRequest](session.BashTool, "Run a command", bashDescription, (*session.Manager).Bash),
	workspaceTool[session.ViewRequest](session.ViewTool, "View a file or folder", viewDescription, (*session.Manager).ViewFile),
	workspaceTool[session.CreateRequest](session.CreateTool, "Write a file", createDescription, (*session.Manager).CreateFile),
	workspaceTool[session.ReplaceRequest](session.ReplaceTool, "Edit a file", replaceDescription, (*session.Manager).Replace),
}

func workspaceTool[Request any](name, title, description string, serve func(*session.Manager, context.Context, session.Caller, []byte) session.WorkspaceReply) tool {
	return tool{
		name: name, title: title, description: description, readOnly: name == session.ViewTool,
		request: reflect.TypeFor[Request](), reply: reflect.TypeFor[session.WorkspaceReply](),
		call: func(ctx context.Context, m *session.Manager, caller session.Caller, arguments []byte) outcome {
			reply := serve(m, ctx, caller, arguments)
			if reply.Status == action.Refused {
				return outcome{reply: reply, failure: reply.Error}
			}
			return outcome{reply: reply}
		},
	}
}

// IsWorkspaceTool reports whether the tool is listed only to some callers.
func IsWorkspaceTool(listed *mcp.Tool) bool {
	return slices.ContainsFunc(workspaceTools, func(t tool) bool { return t.name == listed.Name })
}

// ListWorkspaceIf hides the workspace tools from callers who are not offered them. A call
// still reaches the tool, whose refusal says more than the protocol's "unknown tool".
func ListWorkspaceIf(server *mcp.Server, offered func(context.Context) bool) {
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, request)
			if listing, ok := result.(*mcp.ListToolsResult); ok && err == nil {
				if listing.CacheScope = "private"; !offered(ctx) {
					listing.Tools = slices.DeleteFunc(listing.Tools, IsWorkspaceTool)
				}
			}
			return result, err
		}
	})
}

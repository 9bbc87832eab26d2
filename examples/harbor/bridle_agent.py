"""Lets Harbor, the runner of Terminal-Bench, install and run Bridle. See docs/evals.md."""

import json
import shlex
from pathlib import Path

from harbor.agents.installed.base import BaseInstalledAgent, with_prompt_template
from harbor.agents.installed.node_install import nvm_node_install_snippet
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL")
HAS_NODE = "npm -v && node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)'"
# By its own path, so that the task's commands keep the Node that the task came with.
BRIDLE = '"$HOME/.bridle-cli/node" "$HOME/.bridle-cli/node_modules/bridle/dist/cli.js"'
# The container is the boundary, and tasks write all over it.
POLICY = {"permissions": {"additionalDirectories": ["/"]}}


class Bridle(BaseInstalledAgent):
    uploaded_package = "/installed-agent/bridle.tgz"

    @staticmethod
    def name() -> str:
        return "bridle"

    def get_version_command(self) -> str:
        return f"{BRIDLE} --version"

    async def install(self, environment: BaseEnvironment) -> None:
        package = self._get_env("BRIDLE_PACKAGE")
        if not package or not Path(package).is_file():
            raise ValueError('Set BRIDLE_PACKAGE to the .tgz that "npm pack" writes.')
        await self.ensure_system_dependencies(environment, ("curl", "git"))
        await environment.upload_file(package, self.uploaded_package)
        await self.exec_as_agent(
            environment,
            f"if ! ( {HAS_NODE} ); then {nvm_node_install_snippet()}; fi"
            f' && npm install --no-audit --no-fund --prefix "$HOME/.bridle-cli" {shlex.quote(self.uploaded_package)}'
            ' && ln -sf "$(node -p process.execPath)" "$HOME/.bridle-cli/node"',
        )

    @with_prompt_template
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        env = {name: value for name in VARIABLES if (value := self._get_env(name))}
        env["BRIDLE_HOME"] = str(self.environment_logs_dir / "bridle")
        if self.model_name:
            env["ANTHROPIC_MODEL"] = self.model_name.removeprefix("anthropic/")
        result = shlex.quote(str(self.environment_logs_dir / "result.json"))
        await self.exec_as_agent(
            environment,
            f'mkdir -p "$BRIDLE_HOME" && echo {shlex.quote(json.dumps(POLICY))} > "$BRIDLE_HOME/policy.json"'
            f" && {BRIDLE} -p --trust --permission-mode bypassPermissions --output-format json"
            f" -- {shlex.quote(instruction)} < /dev/null > {result}"
            # With 3 and 4 the agent has done what it could, and the task's own tests decide.
            "; code=$?; case $code in 3|4) exit 0;; *) exit $code;; esac",
            env=env,
        )

    def populate_context_post_run(self, context: AgentContext) -> None:
        try:
            result = json.loads((self.logs_dir / "result.json").read_text(encoding="utf-8"))
        except (OSError, ValueError):
            return  # It was ended before it had a result.
        usage = result["usage"]
        context.n_cache_tokens = usage["cache_read_input_tokens"]
        context.n_input_tokens = (
            usage["input_tokens"] + usage["cache_creation_input_tokens"] + context.n_cache_tokens
        )
        context.n_output_tokens = usage["output_tokens"]
        context.cost_usd = result["total_cost_usd"]

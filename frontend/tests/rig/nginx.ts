// Real nginx in front of a hub, serving it under /bridge/ and nothing else.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { kill, onPath } from "./programs.ts";

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** An `upstream` with a last slash strips the prefix. Returns a function that stops nginx. */
export function startNginx(directory: string, port: number, upstream: string): () => Promise<void> {
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (use) => `${use}_temp_path ${use};`,
  );
  const configuration = join(directory, "nginx.conf");
  writeFileSync(
    configuration,
    `user root;
    daemon off;
    master_process off;
    pid nginx.pid;
    events {}
    http {
      access_log off;
      ${temporary.join("\n")}
      server {
        listen 127.0.0.1:${port};
        location / { return 404; }
        location /bridge/ {
          proxy_pass ${upstream};
          proxy_http_version 1.1;
          proxy_buffering off;
          client_max_body_size 256m;
          proxy_set_header Host $http_host;
          proxy_set_header Upgrade $http_upgrade;
          proxy_set_header Connection upgrade;
          proxy_set_header X-Forwarded-For $remote_addr;
        }
      }
    }`,
  );
  const nginx = spawn(onPath("nginx"), ["-p", directory, "-c", configuration, "-e", "error.log"], {
    env: {},
    stdio: "inherit",
  });
  return () => kill(nginx);
}

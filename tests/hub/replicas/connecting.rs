//! `BRIDGE_DATABASE_URL`: TLS, passwords, and databases that are not ours to use.

use std::{os::unix::fs::PermissionsExt, process::Stdio};

use tokio::io::AsyncWriteExt;

use crate::harness::*;

async fn refusal(url: &str) -> String {
    Machine::new()
        .with_env("BRIDGE_DATABASE_URL", url)
        .run(&["serve", "--port", "0"])
        .await
        .unwrap_err()
}

#[tokio::test]
async fn tls_is_used_only_with_a_server_that_proves_its_name() {
    let mut postgres = PostgresServer::stopped().await;
    let identity = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let certificate = postgres.database.machine.write("cluster/server.crt", identity.cert.pem());
    let key =
        postgres.database.machine.write("cluster/server.key", identity.signing_key.serialize_pem());
    std::fs::set_permissions(key, PermissionsExt::from_mode(0o600)).unwrap();
    postgres.database.machine.write("cluster/postgresql.auto.conf", "ssl = on\n");
    let rules = "host all bridge 127.0.0.1/32 trust\nhostssl all hub 127.0.0.1/32 scram-sha-256\n";
    postgres.database.machine.write("cluster/pg_hba.conf", rules);
    postgres.start().await;
    postgres
        .database
        .sql("CREATE USER hub PASSWORD 'open@sesame'; CREATE SCHEMA AUTHORIZATION hub")
        .await;
    let url = |password, host, query: &str| {
        format!("postgres://hub:{password}@{host}:{}/postgres?{query}", postgres.port)
    };
    let trusting = format!("sslrootcert={}", certificate.display()).replace(' ', "%20");

    let refusals = [
        (url("open%40sesame", "localhost", "sslmode=require"), "sslrootcert=FILE"),
        (url("open%40sesame", "127.0.0.1", &trusting), "not valid for name"),
        (url("open%40sesame", "localhost", "sslmode=disable"), "no encryption"),
        (url("not-sesame", "localhost", &trusting), "password authentication failed"),
    ];
    for (url, complaint) in refusals {
        let error = refusal(&url).await;
        assert_mentions(&error, complaint);
        assert!(!error.contains("sesame"), "{error}");
    }
    let url = url("open%40sesame", "localhost", &format!("sslmode=verify-full&{trusting}"));
    let hub = Hub::with("BRIDGE_DATABASE_URL", &url).await;
    hub.agent("a").await.delegate("a").await;
    assert_eq!(postgres.database.sql("SELECT count(*) FROM hub.tasks").await, "1\n");
}

#[tokio::test]
async fn a_url_that_cannot_work_is_named_without_its_password() {
    let nobody = format!("postgres://me:sesame@127.0.0.1:{}/hub", free_port());
    let cases = [
        ("mysql://me:sesame@localhost/hub".into(), "must start with postgres://"),
        (format!("{nobody}?sslmode=prefer"), "sslmode must be disable, require"),
        (format!("{nobody}?sslrootcert=missing.pem"), "missing.pem (sslrootcert)"),
        (format!("{nobody}?colour=blue"), "colour"),
        (nobody, "cannot open the PostgreSQL database hub on 127.0.0.1"),
    ];
    for (url, complaint) in cases {
        let error = refusal(&url).await;
        assert_mentions(&error, complaint);
        assert!(!error.contains("sesame"), "{error}");
    }
}

#[tokio::test]
async fn a_database_that_is_not_ours_to_use_is_refused_and_left_untouched() {
    let postgres = Postgres::open().await;
    let dump = async || {
        postgres.machine.shell(&format!("pg_dump {} | grep -v restrict", postgres.url())).await
    };
    let refuses = async |change, complaint| {
        postgres.sql(change).await;
        let before = dump().await;
        assert_mentions(refusal(&postgres.url()).await, complaint);
        assert!(dump().await == before);
    };
    refuses("CREATE TABLE recipes (name text)", "another program's tables").await;
    postgres.sql("DROP TABLE recipes").await;

    let mut hub = Hub::on(postgres.hub_machine()).await;
    let mut agent = hub.agent("a").await;
    postgres.sql("UPDATE agent_bridge SET format = 999").await;
    let refused = agent.call("agent.update_status", serde_json::json!({"status": "IDLE"})).await;
    assert_refused(refused, "unavailable", "format 999");
    hub.kill().await;
    refuses("SELECT", "format 999, which is newer").await;
    refuses("UPDATE agent_bridge SET format = 2; UPDATE agents SET record = '{'", "damaged").await;
}

#[tokio::test]
async fn a_client_certificate_signs_the_hub_in() {
    let mut postgres = PostgresServer::stopped().await;
    let server = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let authority = postgres.database.machine.write("cluster/server.crt", server.cert.pem());
    let key =
        postgres.database.machine.write("cluster/server.key", server.signing_key.serialize_pem());
    std::fs::set_permissions(key, PermissionsExt::from_mode(0o600)).unwrap();
    let (key, mut client) =
        (rcgen::KeyPair::generate().unwrap(), rcgen::CertificateParams::default());
    client.distinguished_name.push(rcgen::DnType::CommonName, "hub");
    let certificate = client.self_signed(&key).unwrap().pem();
    postgres.database.machine.write("cluster/clients.crt", &certificate);
    postgres
        .database
        .machine
        .write("cluster/postgresql.auto.conf", "ssl = on\nssl_ca_file = 'clients.crt'\n");
    let rules = "host all bridge 127.0.0.1/32 trust\nhostssl all hub 127.0.0.1/32 cert\n";
    postgres.database.machine.write("cluster/pg_hba.conf", rules);
    postgres.start().await;
    postgres.database.sql("CREATE USER hub; CREATE SCHEMA AUTHORIZATION hub").await;

    let url = format!("postgres://hub@localhost:{}/postgres", postgres.port);
    let url = format!("{url}?sslrootcert={}", authority.display()).replace(' ', "%20");
    assert_mentions(refusal(&url).await, "client certificate");
    assert_mentions(refusal(&format!("{url}&sslcert=hub.crt")).await, "sslkey go together");
    let url = format!("{url}&sslcert=hub.crt&sslkey=hub.key");
    let machine = Machine::new().with_env("BRIDGE_DATABASE_URL", url);
    machine.write("hub.crt", certificate);
    machine.write("hub.key", key.serialize_pem());
    Hub::on(machine).await.agent("a").await.delegate("a").await;
    assert_eq!(postgres.database.sql("SELECT count(*) FROM hub.tasks").await, "1\n");
}

#[tokio::test]
async fn replicas_start_together_under_a_publication_and_a_serializable_default() {
    let postgres = Postgres::open().await;
    let older = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/format-1/postgres.sql");
    let settings = "CREATE PUBLICATION everything FOR ALL TABLES;
                    ALTER ROLE CURRENT_USER SET default_transaction_isolation = 'serializable'";
    postgres.sql(settings).await;
    for contents in [String::new(), std::fs::read_to_string(older).unwrap()] {
        postgres.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public").await;
        postgres.machine.write("contents.sql", contents);
        postgres
            .machine
            .shell(&format!("psql -q -v ON_ERROR_STOP=1 -f contents.sql {}", postgres.url()))
            .await;

        // Both replicas look at the store while another session keeps them from changing it.
        let mut holder = postgres.machine.command("psql");
        let mut holder =
            holder.args(["-qo/dev/null", &postgres.url()]).stdin(Stdio::piped()).spawn().unwrap();
        let mut commands = holder.stdin.take().unwrap();
        commands.write_all(b"SELECT pg_advisory_lock(1094873703);\n").await.unwrap();
        let locks_reach = async |count: &str| {
            let query =
                "SELECT count(*) FROM pg_locks JOIN pg_database ON pg_database.oid = database
                         WHERE locktype = 'advisory' AND datname = current_database()";
            eventually("the sessions at the lock", async || {
                postgres.sql(query).await.trim() == count
            })
            .await;
        };
        locks_reach("1").await;
        let release = async {
            locks_reach("3").await;
            drop(commands);
        };
        let start = || Hub::on(postgres.hub_machine());
        let (mut first, mut second, ()) = tokio::join!(start(), start(), release);
        let task = first.agent("newcomer").await.delegate("newcomer").await;
        assert_eq!(second.task(&task).await["id"], task["id"]);
        first.kill().await;
        second.kill().await;
    }
}

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;

use crate::job::{Job, Scene};
use crate::mock::{BOTH, Fault, JOB_TOKEN, Platform, TOKEN, is_write};

/// A proxy that is the only way to the forge, which has a certificate from a private authority.
struct Gateway {
    proxy_url: String,
    /// A port that takes connections and serves nothing. Only the proxy knows it for the forge.
    forge_url: String,
    authority: String,
    tunnels: Arc<AtomicUsize>,
    _reserved: std::net::TcpListener,
}

impl Gateway {
    fn start(scene: &Scene) -> Self {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "Private authority");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let certificate = CertificateParams::new(["127.0.0.1".into()]).unwrap().signed_by(&key, &authority).unwrap();
        let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
        let tls = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()));
        let tls = tls
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![certificate.into()], key);
        let (tls, forge) = (TlsAcceptor::from(Arc::new(tls.unwrap())), scene.forge.url().replace("http://", ""));

        let listener = scene.forge.runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let reserved = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let gateway = Self {
            proxy_url: format!("http://{}", listener.local_addr().unwrap()),
            forge_url: format!("https://{}", reserved.local_addr().unwrap()),
            authority: authority.pem(),
            tunnels: Arc::default(),
            _reserved: reserved,
        };
        let tunnels = Arc::clone(&gateway.tunnels);
        scene.forge.runtime.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tunnels.fetch_add(1, Ordering::Relaxed);
                tokio::spawn(tunnel(client, tls.clone(), forge.clone()));
            }
        });
        gateway
    }

    fn lead<'a>(&self, job: Job<'a>) -> Job<'a> {
        let url = &self.forge_url;
        job.runner.write("authority.pem", &self.authority);
        job.git(&["remote", "set-url", "origin", &format!("{url}/o/r.git")]);
        let job = job.with("GITHUB_SERVER_URL", url).with("GITHUB_API_URL", &format!("{url}/api/v3"));
        job.with("CI_SERVER_URL", url)
            .with("CI_API_V4_URL", &format!("{url}/api/v4"))
            .with("HTTPS_PROXY", &self.proxy_url)
    }
}

async fn tunnel(client: TcpStream, tls: TlsAcceptor, forge: String) -> std::io::Result<()> {
    let mut client = BufReader::new(client);
    while client.read_line(&mut String::new()).await? > "\r\n".len() {}
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    copy_bidirectional(&mut tls.accept(client).await?, &mut TcpStream::connect(forge).await?).await.map(drop)
}

#[test]
fn a_forge_behind_a_proxy_with_a_private_authority() {
    for platform in BOTH {
        let scene = Scene::with_two_findings(platform);
        let gateway = Gateway::start(&scene);
        let job =
            gateway.lead(scene.job_on("topic", &["--depth=1"]).on_event(&scene.pull_request()).on_merge_request());
        job.run(&[]).assert_refused("certificate", "read the repository");

        let file = job.runner.path("authority.pem").display().to_string();
        let job = match platform {
            Platform::GitHub => job.with("NODE_EXTRA_CA_CERTS", &file).with("GIT_SSL_CAINFO", &file),
            Platform::GitLab => job.with("CI_SERVER_TLS_CA_FILE", &file),
        };
        let run = job.run(&[]);
        assert_eq!((run.status, &*run.stderr, scene.threads().len()), (1, "", 2));
        assert!(gateway.tunnels.load(Ordering::Relaxed) > 0);

        let run = job.with("NODE_EXTRA_CA_CERTS", "").with("CI_SERVER_TLS_CA_FILE", "").run(&["--forge-second=80"]);
        assert!(run.status == 1 && run.stderr.contains("certificate"), "{}", run.stderr);
        assert_eq!(scene.forge.state().log.len(), 0);
    }
}

#[test]
fn a_redirect_is_followed_within_the_forge_and_to_no_other_host() {
    for platform in BOTH {
        let (scene, other) = (Scene::with_two_findings(platform), Scene::new(platform));
        let redirect_writes_to = |host: String| {
            let mut is_first_try = false;
            scene.forge.state().faults = Box::new(move |request| {
                is_first_try = is_write(request) && !is_first_try;
                is_first_try.then(|| Fault::Redirect(format!("{host}{}", request.url.path())))
            });
        };
        redirect_writes_to(other.forge.url());
        let run = scene.job().run(&[]);
        assert!(run.status == 1 && run.stderr.contains("another host"), "{}", run.stderr);
        assert_eq!(other.forge.state().log.len(), 0);

        redirect_writes_to(scene.forge.url());
        scene.check();
        assert_eq!(scene.outline(), ["b.c:3", "q.c:6"]);
    }
}

#[test]
fn git_gives_the_token_to_no_other_host() {
    let (scene, other) = (Scene::with_two_findings(Platform::GitHub), Scene::new(Platform::GitHub));
    scene.forge.state().origin.moved_to = Some(other.forge.url());
    // The other host would take the token, and then say that it lacks the commit.
    scene.job().run(&[]).assert_refused("could not read Username", "read the repository");
    assert!(other.forge.state().git_requests > 0);
}

#[test]
fn the_token_is_in_no_log_report_command_line_or_cache() {
    for platform in BOTH {
        let scene = Scene::with_two_findings(platform);
        scene.forge.state().faults = Box::new(|_| Some(Fault::EchoToken));
        let job = scene.job_on("topic", &["--depth=1"]).on_event(&scene.pull_request()).on_merge_request();
        let file = |name| job.runner.path(name).display().to_string();
        job.git(&["config", "credential.helper", &format!("store --file={}", file("stored"))]);
        // This has the command line of git, and of every program that it starts.
        let trace = file("trace");
        let job = job.with("GIT_TRACE", &trace);
        let reports =
            ["json", "markdown", "sarif", "codequality"].map(|format| format!("--report={format}=../{format}"));
        let run = job.run(&reports.each_ref().map(String::as_str));
        assert!(run.stderr.contains("Bad credentials: ***\\n::error::\\u{1b}[2J"), "{}", run.stderr);
        assert!(job.read("trace").contains("CLONEGATE_GIT_PASSWORD"));

        let mut paths = vec![job.runner.path("")];
        while let Some(path) = paths.pop() {
            paths.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
            let content = String::from_utf8_lossy(&std::fs::read(&path).unwrap_or_default()).into_owned();
            assert!(!content.contains(TOKEN) && !content.contains(JOB_TOKEN), "{path:?}");
        }
    }
}

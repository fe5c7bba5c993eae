//! Sets up the HTTP client for one request, and lets another thread stop it.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ureq::tls::{TlsConfig, TlsProvider};
use ureq::{Agent, Proxy};

use super::Address;

#[derive(Clone, Copy, Debug)]
pub struct Timeouts {
    pub connect: Duration,
    /// The longest wait for the next bytes. A reply that keeps coming may take any time.
    pub silence: Duration,
}

pub fn for_address(address: &Address, timeouts: Timeouts) -> Result<Agent, String> {
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds far faster than aws-lc"
    )]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .provider(TlsProvider::Rustls)
        .unversioned_rustls_crypto_provider(ring)
        .build();

    let config = Agent::config_builder()
        .tls_config(tls)
        .proxy(proxy_for(address)?)
        .max_redirects(0)
        .http_status_as_error(false)
        // A retry then has a fresh connection, and not one that the server may have closed meanwhile.
        .max_idle_connections(0)
        .user_agent(concat!("promptree/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(Some(timeouts.connect))
        .timeout_connect(Some(timeouts.connect))
        .timeout_per_read(Some(timeouts.silence))
        .timeout_per_write(Some(timeouts.silence))
        .build();
    Ok(config.new_agent())
}

/// The variables that may name the proxy for an address, the first that is set winning.
///
/// ureq's own choice ignores the scheme, and would send a request for this machine through the proxy.
pub fn proxy_variables(address: &Address) -> &'static [&'static str] {
    if address.is_loopback() {
        &[]
    } else if address.is_encrypted() {
        &["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]
    } else {
        &["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"]
    }
}

fn proxy_for(address: &Address) -> Result<Option<Proxy>, String> {
    if Proxy::try_from_env().is_some_and(|proxy| proxy.is_no_proxy(address.uri())) {
        return Ok(None);
    }

    for variable in proxy_variables(address) {
        let value = std::env::var(variable).unwrap_or_default();
        if !value.is_empty() {
            let unusable = |_| format!("{variable} holds no proxy's address; mend it or unset it");
            return Proxy::new(&value).map(Some).map_err(unusable);
        }
    }
    Ok(None)
}

/// Ends the requests that watch it, at once, by closing their connections. Its clones are the same switch.
#[derive(Clone, Default)]
pub struct StopSwitch(Arc<(Mutex<SwitchState>, Condvar)>);

#[derive(Default)]
struct SwitchState {
    is_thrown: bool,
    agents: Vec<Agent>,
}

impl StopSwitch {
    fn state(&self) -> MutexGuard<'_, SwitchState> {
        let (state, _) = &*self.0;
        state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn throw(&self) {
        let mut state = self.state();
        state.is_thrown = true;
        for agent in state.agents.drain(..) {
            agent.shutdown();
        }

        let (_, sleepers) = &*self.0;
        sleepers.notify_all();
    }

    pub fn is_thrown(&self) -> bool {
        self.state().is_thrown
    }

    pub(super) fn watch(&self, agent: &Agent) {
        let mut state = self.state();
        if state.is_thrown {
            agent.clone().shutdown();
        } else {
            state.agents.push(agent.clone());
        }
    }

    /// Returns early if the switch is thrown.
    pub(super) fn sleep(&self, pause: Duration) {
        let (_, sleepers) = &*self.0;
        drop(sleepers.wait_timeout_while(self.state(), pause, |state| !state.is_thrown));
    }
}

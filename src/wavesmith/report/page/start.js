// Every part has said what it draws, so the first view can be shown.

followLinks();
show(stateIn(location.hash));

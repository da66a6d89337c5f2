FROM python:3.11-slim

# Spaces run their container as uid 1000.
RUN useradd --create-home --uid 1000 user
USER user
ENV HOME=/home/user PATH=/home/user/venv/bin:$PATH PIP_NO_CACHE_DIR=1
RUN mkdir /home/user/app && python -m venv /home/user/venv
WORKDIR /home/user/app

# torch's usual build brings gigabytes of CUDA. pip finds the CPU build only if set up to; uv knows where it is.
# pip can ask for a CPU build only by an exact version, so it takes the lowest in the range.
COPY --chown=user requirements.txt ./
RUN torch=$(grep '^torch[<>=]' requirements.txt) \
    && lowest=$(echo "$torch" | grep -o '[>=]=[0-9.]*' | tr -d '>=') \
    && { pip install "torch==$lowest+cpu" 2>/dev/null || { pip install uv && uv pip install --no-cache --python /home/user/venv --torch-backend=cpu "$torch"; }; }
RUN pip install -r requirements.txt

COPY --chown=user . ./
ENV HIGHLIGHTS_DEMO=1 HIGHLIGHTS_HOME=/home/user/workspace
# Trains the runs that every visitor starts with. SETTINGS takes pairs such as epochs=5.
ARG SETTINGS=""
RUN python -m pyhighlights_core.hosting.showcase $SETTINGS

# In the Space's frame, browsers drop the cookie that uploads would need. A demo has no login for that cookie to guard.
ENV STREAMLIT_SERVER_ENABLE_XSRF_PROTECTION=false STREAMLIT_SERVER_HEADLESS=true
EXPOSE 7860
CMD ["python", "-m", "streamlit", "run", "app.py", "--server.address=0.0.0.0", "--server.port=7860"]
